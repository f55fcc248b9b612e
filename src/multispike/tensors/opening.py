"""Open a user's .npy or .npz tensor without reading it into memory."""

import shutil
import struct
import tempfile
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from multispike.files.storage import Location, if_unreadable
from multispike.support.arrays import Array
from multispike.support.validation import one_of

_CHUNK = 2**20


def open_tensor(path: Location, key: str | None = None) -> Array:
    """Open the array in a .npy or .npz file for `fit`, without reading it into memory.

    Returns a read-only `numpy.memmap`. A compressed archive is first unpacked to a temporary file.
    `key` names the array in an archive that holds several. A truncated or damaged file, or one of
    Python objects, raises ValueError.
    """
    problem = (
        f"{path} is not a whole .npy or .npz file of numbers: it is truncated, damaged or of "
        "another kind. Write it with numpy.save"
    )
    with Path(path).open("rb") as file:
        # `zipfile.is_zipfile` searches the end of a file, where an array may hold any bytes.
        if file.read(2) != b"PK":
            with if_unreadable(problem):
                file.seek(0)
                return _mapped(file)
        with if_unreadable(problem):
            archive = zipfile.ZipFile(file)
        members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
        if key is None and len(members) != 1:
            raise ValueError(f"{path} holds the arrays {', '.join(members)}: name one with --key")
        member = members[next(iter(members)) if key is None else one_of("key", key, members)]
        with if_unreadable(problem), archive.open(member) as content:
            return _mapped_member(file, member, content)


def _mapped_member(file: IO[bytes], member: zipfile.ZipInfo, content: IO[bytes]) -> Array:
    """Both routes read `content` to its end, which is where zipfile verifies the checksum."""
    if member.compress_type != zipfile.ZIP_STORED:
        with tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(content, unpacked)
            unpacked.seek(0)
            return _mapped(unpacked)
    while content.read(_CHUNK):
        pass
    file.seek(member.header_offset + 26)  # the lengths of a local header's two names
    end = file.seek(sum(struct.unpack("<HH", file.read(4))), 1) + member.file_size
    array = _mapped(file)
    if array.offset + array.nbytes > end:
        raise ValueError("the array runs past its member")
    return array


def _mapped(file: IO[bytes]) -> np.memmap:
    """Map the array whose .npy header starts here. `numpy.load` cannot do so inside an archive."""
    formats = np.lib.format
    first_version = formats.read_magic(file) == (1, 0)
    read_header = formats.read_array_header_1_0 if first_version else formats.read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        raise ValueError("the array holds Python objects")
    return np.memmap(file, dtype, "r", file.tell(), shape, "F" if fortran else "C")
