"""A loss, utility or limit as the user gives it: a name, an expression, or a function in a Python file."""

import re
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from bayesaction.cli.output import refuse_overwriting
from bayesaction.errors import InputError, suggestion

_IN_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>\w*))?")


class UserCode:
    """The Python files that the user has named, each run once."""

    def __init__(self) -> None:
        self._namespaces: dict[str, dict[str, Any]] = {}

    def resolve(self, text: str) -> Any:
        """What ``file.py:name`` refers to. Any other text comes back as it is."""
        found = _IN_FILE.fullmatch(text)
        if found is None:
            return text
        path = Path(found["path"]).expanduser().resolve()
        if not path.is_file():
            raise InputError(f"There is no file {found['path']}. Check the path.")
        if not found["name"]:
            raise InputError(f"Name the function too, as in {found['path']}:loss.")
        refuse_overwriting(path)
        if str(path) not in self._namespaces:
            self._namespaces[str(path)] = {}
            sys.path.append(str(path.parent))  # So that it can import its neighbours.
            self._namespaces[str(path)] = runpy.run_path(str(path))
        offered = {name: each for name, each in self._namespaces[str(path)].items() if callable(each)}
        if found["name"] not in offered:
            advice = suggestion(found["name"], offered) if offered else "Define it there."
            raise InputError(f"{found['path']} has no function {found['name']!r}. {advice}")
        return offered[found["name"]]

    @contextmanager
    def running(self) -> Iterator[None]:
        """Keep what the code prints out of the result, and report its failure in one message."""
        try:
            with redirect_stdout(sys.stderr):
                yield
        except (Exception, SystemExit) as error:
            failure = self._failure(error) or (error.__cause__ and self._failure(error.__cause__))
            if failure:
                raise InputError(failure) from error
            raise

    def _failure(self, error: BaseException) -> str | None:
        places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
        reason = str(error)
        if isinstance(error, SyntaxError):
            places, reason = [*places, (str(error.filename), error.lineno)], error.msg
        for path, line in reversed(places):
            if path in self._namespaces:
                return f"{Path(path).name}, line {line}, raised {type(error).__name__}: {reason}. Fix it there."
        return None
