"""Output files, written whole or not at all."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from bayesaction.errors import InputError


def write_whole(location: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text. On any failure an older file at this path stays as it was."""
    path = Path(location).expanduser()
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            path.write_bytes(text.encode())
            return
        path = path.resolve()
        draft = path.with_name(f".bayesaction-{os.urandom(6).hex()}")
        try:
            draft.touch(exist_ok=False)
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            draft.write_bytes(text.encode())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{location} cannot be written: {error.strerror}. Choose another path.") from error
