"""Result files: .npz archives with a JSON header, written atomically and read without pickle."""

import errno
import json
import os
import secrets
import shutil
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from multispike.files.provenance import provenance

FORMAT_VERSION = 3
Location = str | os.PathLike[str]

# What NumPy and zipfile raise on a damaged file or one of another kind.
_UNREADABLE = (
    ValueError,
    KeyError,
    TypeError,
    EOFError,
    RuntimeError,
    SyntaxError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)
# Other programs trust these suffixes, so they are only for files of that format.
_SUFFIXES = ".csv .gz .h5 .json .mat .npy .npz .parquet .pdf .pkl .png .svg .tsv .txt .xlsx"


def _is_stream(path: Path) -> bool:
    """A pipe, a device, or a descriptor that the shell has opened, even on a plain file."""
    descriptor = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (path.exists() and not path.is_file() and not path.is_dir())


def _followed(path: Location) -> Path:
    """Unlike `Path.resolve`, this leaves a loop of links for the first use to report."""
    return Path(os.path.realpath(path))


def check_writable(path: Location) -> None:
    """Raise what `replacing` would, so that a caller can ask before the work."""
    if _is_stream(Path(path)):
        return
    target = _followed(path)
    folder = next(parent for parent in target.parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise type(error)(f"cannot write {path}: {folder} is not a writable folder") from error
    with suppress(FileNotFoundError):  # renaming would go ahead even over a read-only file
        os.close(os.open(target, os.O_WRONLY))


def check_suffix(path: Location, *suffixes: str) -> None:
    """Refuse a name that promises another format than the first of these, or its synonyms."""
    suffix = Path(path).suffix.lower()
    if suffix in _SUFFIXES.split() and suffix not in suffixes:
        raise ValueError(
            f"{path} would hold {suffixes[0]} data: name it {Path(path).with_suffix(suffixes[0])}"
        )


@contextmanager
def replacing(path: Location) -> Iterator[Path]:
    """A path to write to, whose content reaches `path` only once it is complete.

    A link is followed, a pipe is fed, and an old file's permissions are kept.
    """
    check_writable(path)
    try:
        yield from (_feeding if _is_stream(Path(path)) else _renaming)(Path(path))
    except OSError as error:  # it names the partial file, or none
        raise OSError(error.errno, f"cannot write {path}: {error.strerror or error}") from error


def _feeding(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield (partial := Path(folder, "partial"))
        with partial.open("rb") as content, path.open("ab") as stream:
            shutil.copyfileobj(content, stream)


def _renaming(path: Path) -> Iterator[Path]:
    target = _followed(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield partial
        with suppress(OSError):  # there is no old file, or the disk has no permissions
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Location, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def save(path: Location, kind: str, fields: Mapping[str, Any]) -> None:
    """Store arrays under their names and every other field in the header, with the provenance."""
    check_suffix(path, ".npz")
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in fields.items() if name not in arrays}
    plain["provenance"] = plain.get("provenance") or provenance()
    header = {"format": "multispike", "version": FORMAT_VERSION, "kind": kind, "fields": plain}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, header=json.dumps(header), **arrays)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def if_unreadable(message: str) -> Iterator[None]:
    """Report a damaged file, or one of another kind, as a ValueError with this message."""
    try:
        yield
    except (*_UNREADABLE, OSError) as error:
        if isinstance(error, OSError) and error.errno != errno.EINVAL:  # not a seek to a bad offset
            raise
        raise ValueError(message) from error


def read(path: Location) -> tuple[str, dict[str, Any]]:
    """The kind of result in a file, and its fields."""
    problem = f"{path} is not a multispike result: it is truncated, damaged or from another program"
    with if_unreadable(problem), Path(path).open("rb") as file:
        # NumPy skips the checksum if a damaged shape makes it stop early.
        if zipfile.ZipFile(file).testzip():
            raise zipfile.BadZipFile
        arrays = dict(np.lib.npyio.NpzFile(file))
        header = json.loads(str(arrays.pop("header")))
        version, kind, fields = int(header["version"]), header["kind"], header["fields"] | arrays
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, but this release reads up to {FORMAT_VERSION}: "
            "upgrade multispike"
        )
    return kind, fields
