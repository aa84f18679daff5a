"""Output files, written whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bayesaction.errors import InputError


def write_whole(location: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text."""
    path = Path(location).expanduser()
    with _reporting_failure(location):
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            path.write_bytes(text.encode())
            return
        with _draft_of(path) as draft:
            draft.write_bytes(text.encode())


def write_store(path: Path, dataset: Any, kind: str) -> None:
    """Write an xarray Dataset as ``"netcdf"`` or ``"zarr"``."""
    with _reporting_failure(path), _draft_of(path) as draft:
        if kind == "zarr":  # Format 3 has no settled type for text yet.
            dataset.to_zarr(draft, zarr_format=2)
        else:
            dataset.to_netcdf(draft, engine="h5netcdf")


def is_zarr_store(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup"))


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Where to write what then takes the place of `path`. On any failure, what was there stays as it was."""
    path = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".bayesaction-", dir=path.parent) as folder:
        draft, older = Path(folder, "draft"), Path(folder, "older")
        yield draft
        if path.is_file() and draft.is_file():
            shutil.copymode(path, draft)
        if draft.is_dir() and is_zarr_store(path):  # One folder cannot replace another in one step.
            path.rename(older)
        try:
            draft.replace(path)
        finally:
            if older.exists() and not path.exists():
                older.rename(path)


@contextmanager
def _reporting_failure(location: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{location} cannot be written: {error.strerror}. Choose another path.") from error
