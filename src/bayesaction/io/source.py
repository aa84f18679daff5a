"""One input file, and the limit on what it may unpack to."""

import gzip
import io
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from bayesaction.arrays import Array
from bayesaction.errors import InputError, InputTypeError, MissingExtraError, suggestion
from bayesaction.kernels.memory import machine_bytes

ALWAYS_ALLOWED_BYTES = 1 << 28
LARGEST_EXPANSION = 500
_BLOCK_BYTES = 1 << 20
_HEAD_BYTES = 1 << 16


def check_size(name: str, unpacked: int, stored: int, loaded: bool = True) -> None:
    """Refuse contents that no real file of `stored` bytes would hold or, if they are `loaded`, that memory cannot."""
    if unpacked <= ALWAYS_ALLOWED_BYTES:
        return
    size = f"{unpacked // 10**6:,} MB"
    if unpacked > LARGEST_EXPANSION * stored:
        raise InputError(
            f"{name} would unpack to {size} or more, over {LARGEST_EXPANSION} times its size. It is probably "
            "damaged; if not, save it without compression."
        )
    if loaded and unpacked > machine_bytes():
        raise InputError(f"{name} would unpack to {size}, more than this machine's memory. Save fewer draws.")


@contextmanager
def reading_as(kind: str, name: str) -> Iterator[None]:
    """Turn a library's failure on a damaged file, of whatever type, into a refusal."""
    try:
        yield
    except (InputError, MissingExtraError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200].rstrip(".")
        raise InputError(
            f"{name} cannot be read as {kind}: {reason}. It may be truncated or damaged; save it again."
        ) from error


@dataclass(frozen=True)
class Source:
    """A file or a folder. Whatever can be read only once, or had to be unpacked, is held in `data`."""

    name: str
    path: Path
    data: bytes | None = None

    @classmethod
    def at(cls, location: str | os.PathLike[str]) -> Self:
        """The source at a path, where ``-`` is standard input."""
        if not isinstance(location, str | os.PathLike):
            raise InputTypeError(
                f"A file is named by its path, not by a {type(location).__name__}. For several: read(*paths)."
            )
        name, path = os.fspath(location), Path(location).expanduser().absolute()
        try:
            if name == "-":
                source = cls("standard input", path, sys.stdin.buffer.read())
            elif path.is_dir():
                return cls(name, path)
            else:
                source = cls(name, path, None if path.is_file() else path.read_bytes())
            head = source.head
        except FileNotFoundError:
            neighbours = [each.name for each in path.parent.glob("*")]
            advice = suggestion(path.name, neighbours) if neighbours else "Check the path."
            raise InputError(f"There is no file {name}. {advice}") from None
        except OSError as error:
            raise InputError(f"{name} cannot be opened: {error.strerror}.") from error
        if not head:
            raise InputError(f"{source.name} is empty. Check that the program that wrote it finished.")
        if head.startswith(b"\x1f\x8b"):
            inner = path.with_suffix("") if path.suffix.lower() == ".gz" else path
            return cls(source.name, inner, source._gunzip())
        return source

    @property
    def is_folder(self) -> bool:
        return self.data is None and self.path.is_dir()

    @cached_property
    def size(self) -> int:
        if self.is_folder:
            return sum(each.stat().st_size for each in self.path.rglob("*") if each.is_file())
        return self.path.stat().st_size if self.data is None else len(self.data)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which the format is recognised."""
        if self.is_folder:
            return b""
        with self.open() as file:
            return file.read(_HEAD_BYTES)

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.data is None else io.BytesIO(self.data)

    def handle(self) -> Path | BinaryIO:
        """What to give a library that takes a path or an open file."""
        return self.path if self.data is None else io.BytesIO(self.data)

    def as_array(self) -> Array:
        """The bytes, not copied."""
        return np.asarray(np.memmap(self.path, mode="r")) if self.data is None else np.frombuffer(self.data, np.uint8)

    def text(self) -> str:
        """The contents as text, with every kind of line end made a newline."""
        try:
            with io.TextIOWrapper(self.open(), encoding="utf-8-sig") as file:
                return file.read()
        except UnicodeDecodeError:
            raise InputError(
                f"{self.name} is neither a known binary format nor UTF-8 text. If it is a table, save it as "
                "UTF-8 ('CSV UTF-8' in Excel)."
            ) from None

    def check_size(self, unpacked: int, loaded: bool = True) -> None:
        check_size(self.name, unpacked, self.size, loaded)

    @contextmanager
    def open_archive(self) -> Iterator[zipfile.ZipFile]:
        with self.open() as file, zipfile.ZipFile(file) as archive:
            self.check_size(sum(member.file_size for member in archive.infolist()))
            yield archive

    def _gunzip(self) -> bytes:
        unpacked = io.BytesIO()
        with reading_as("gzip", self.name), self.open() as file, gzip.open(file) as stream:
            while block := stream.read(_BLOCK_BYTES):
                unpacked.write(block)
                # Against the bytes consumed so far, so that a large bomb stops as early as a small one.
                check_size(self.name, unpacked.tell(), file.tell())
        return unpacked.getvalue()
