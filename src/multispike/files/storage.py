"""Result files: .npz archives with a JSON header, written atomically and read without pickle."""

import json
import os
import secrets
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from multispike.files.provenance import provenance

FORMAT_VERSION = 2
Location = str | os.PathLike[str]

# What NumPy and zipfile raise on a damaged file or one of another kind.
UNREADABLE = (ValueError, EOFError, NotImplementedError, zipfile.BadZipFile, zlib.error)


@contextmanager
def replacing(path: Location) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is complete."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield partial
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Location, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def save(path: Location, kind: str, fields: Mapping[str, Any]) -> None:
    """Store arrays under their names and every other field in the header, with the provenance."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in fields.items() if name not in arrays}
    plain["provenance"] = plain.get("provenance") or provenance()
    header = {"format": "multispike", "version": FORMAT_VERSION, "kind": kind, "fields": plain}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, header=json.dumps(header), **arrays)
        file.flush()
        os.fsync(file.fileno())


def read(path: Location) -> tuple[str, dict[str, Any]]:
    """The kind of result in a file, and its fields."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            arrays = dict(archive)
        header = json.loads(str(arrays.pop("header")))
        version, kind, fields = int(header["version"]), header["kind"], header["fields"] | arrays
    except (*UNREADABLE, KeyError, TypeError) as error:
        raise ValueError(
            f"{path} is not a multispike result: it is truncated, damaged or from another program"
        ) from error
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version}, but this release reads up to {FORMAT_VERSION}: "
            "upgrade multispike"
        )
    return kind, fields
