"""Open a user's .npy or .npz tensor without reading it into memory."""

import shutil
import struct
import tempfile
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from multispike.files.storage import UNREADABLE, Location
from multispike.support.arrays import Array
from multispike.support.validation import one_of


def open_tensor(path: Location, key: str | None = None) -> Array:
    """A memory map of the array in a .npy file, or of the one named `key` in an .npz file."""
    with Path(path).open("rb") as file:
        member = _member(path, key) if zipfile.is_zipfile(file) else None
        try:
            file.seek(0)
            if member is None:
                return _mapped(file)
            if member.compress_type == zipfile.ZIP_STORED:
                file.seek(member.header_offset + 26)  # the lengths of a local header's two names
                file.seek(sum(struct.unpack("<HH", file.read(4))), 1)
                return _mapped(file)
            with zipfile.ZipFile(file) as archive, tempfile.TemporaryFile() as unpacked:
                shutil.copyfileobj(archive.open(member), unpacked)
                unpacked.seek(0)
                return _mapped(unpacked)
        except UNREADABLE as error:
            raise ValueError(
                f"{path} is not a whole .npy or .npz file of numbers: it is truncated, damaged or "
                "of another kind. Write it with numpy.save"
            ) from error


def _member(path: Location, key: str | None) -> zipfile.ZipInfo:
    with zipfile.ZipFile(path) as archive:
        members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
    if key is None and len(members) != 1:
        raise ValueError(f"{path} holds the arrays {', '.join(members)}: name one with --key")
    return members[next(iter(members)) if key is None else one_of("key", key, members)]


def _mapped(file: IO[bytes]) -> Array:
    """Map the array whose .npy header starts here. `numpy.load` cannot do so inside an archive."""
    formats = np.lib.format
    first_version = formats.read_magic(file) == (1, 0)
    read_header = formats.read_array_header_1_0 if first_version else formats.read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("the array holds Python objects")
    return np.memmap(file, dtype, "r", file.tell(), shape, "F" if fortran else "C")
