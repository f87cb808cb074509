"""The file format of a saved run: a ZIP of JSON and NumPy arrays, written atomically and validated when read."""

import json
import os
import secrets
import stat
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from rlcore.core.state_io import Damaged

SUFFIX, PARTIAL = ".rlrun", ".partial"
MAX_JSON_BYTES = {"run": 100_000, "experiment": 16_000_000}
_MAX_DIRECTORY_BYTES = 8_000_000
_NUMBERS = {np.dtype(code) for code in ("?", "u1", "<i4", "<i8", "<u8", "<f4", "<f8")}


def open_file(path: Path) -> IO[bytes]:
    try:
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a file.")
        return path.open("rb")
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}.") from None


def require_writable(path: Path) -> None:
    """Raise now if writing the file would fail later."""
    try:
        _require_replaceable(path)
        with tempfile.TemporaryFile(dir=path.parent, prefix=".", suffix=PARTIAL):
            pass
    except OSError as error:
        raise ValueError(f"{path} cannot be written: {error.strerror}. Choose another folder.") from None


def _require_replaceable(path: Path) -> None:
    """A rename would also replace a device, or a file that was made read-only to protect it."""
    if path.exists() and not path.is_file():
        raise ValueError(f"{path} cannot be written: it is a folder or a device. Name a file.")
    if path.exists() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise ValueError(f"{path} cannot be written: it is read-only. Name another file.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once all of it is on the disk."""
    partial = path.parent / f".{secrets.token_hex(8)}{PARTIAL}"
    try:
        _require_replaceable(path)
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise ValueError(f"{path} cannot be written: {error.strerror}. What was saved before is unharmed.") from error
    finally:
        if os.path.lexists(partial):
            partial.unlink()


def write(path: Path, documents: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, document in documents.items():
            if len(text := json.dumps(document, allow_nan=False)) > MAX_JSON_BYTES[name]:
                raise ValueError(f"This {name} takes over {MAX_JSON_BYTES[name]:,} bytes to describe, the limit.")
            archive.writestr(f"{name}.json", text)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=array.nbytes > 2**30) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


class Archive(Mapping[str, np.ndarray]):
    """An open file. Each array is unpacked when it is asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        with _reading("it is not a complete ZIP file"):
            # ZipFile reads the whole directory at once, and makes an object of each entry.
            limited: Any = _LimitedReader(file, _MAX_DIRECTORY_BYTES)
            self._zip = zipfile.ZipFile(limited)
            limited.remaining = None
        self._members = {member.filename: member for member in self._zip.infolist()}
        # With any other method, zipfile would unpack more than a member declares.
        if any(each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in self._members.values()):
            raise Damaged("it is compressed by a method other than Deflate")
        self.sizes = {name: member.file_size for name, member in self._members.items()}  # unpacked

    def document(self, name: str) -> dict[str, Any]:
        with self._open(f"{name}.json") as (member, size):
            if size > MAX_JSON_BYTES[name]:
                raise Damaged(f"{name}.json has {size:,} bytes, and the limit is {MAX_JSON_BYTES[name]:,}")
            if not isinstance(document := json.loads(member.read(size)), dict):
                raise Damaged(f"{name}.json holds no object")
            return document

    def __getitem__(self, name: str) -> np.ndarray:
        with self._open(f"{name}.npy") as (member, size):
            version = npy.read_magic(member)
            shape, _, dtype = npy.read_array_header_1_0(member)
            if version != (1, 0) or dtype not in _NUMBERS or member.tell() + prod(shape) * dtype.itemsize != size:
                raise Damaged(f"{name} is not the array of numbers that its header declares")
            member.seek(0)
            array = npy.read_array(member, allow_pickle=False)
        return np.asarray(array.view(np.uint8) != 0) if dtype.kind == "b" else array

    def __contains__(self, name: object) -> bool:
        return f"{name}.npy" in self._members

    def __iter__(self) -> Iterator[str]:
        return (name.removesuffix(".npy") for name in self._members if name.endswith(".npy"))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @contextmanager
    def _open(self, name: str) -> Iterator[tuple[IO[bytes], int]]:
        if name not in self._members:
            raise Damaged(f"{name} is missing")
        with _reading(f"{name:.80} cannot be read"), self._zip.open(self._members[name]) as member:
            yield member, self._members[name].file_size


class _LimitedReader:
    """A file that refuses to give more than `remaining` bytes in all. None lifts the limit."""

    def __init__(self, file: IO[bytes], remaining: int | None) -> None:
        self._file, self.remaining = file, remaining
        self.seek, self.tell, self.seekable = file.seek, file.tell, file.seekable

    def read(self, size: int = -1) -> bytes:
        if self.remaining is None:
            return self._file.read(size)
        data = self._file.read(size if 0 <= size <= self.remaining else self.remaining + 1)
        self.remaining -= len(data)
        if self.remaining < 0:
            raise Damaged("it has too many parts")
        return data


@contextmanager
def _reading(cause: str) -> Iterator[None]:
    try:
        yield
    except Damaged:
        raise
    except Exception as error:  # over bad bytes, zipfile, json and NumPy raise a dozen kinds between them
        raise Damaged(cause) from error
