"""Which files of an output folder the workflow may replace: those it wrote, while unchanged.

Each has a receipt with its checksum, which moves with the folder and outlives `.snakemake/`.
"""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_RECEIPTS = ".multispike"


def _receipt(file: Path) -> Path:
    return file.parent / _RECEIPTS / f"{file.name}.sha256"


def _checksum(file: Path) -> bytes:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest().encode()


def _is_foreign(file: Path) -> bool:
    if file.is_symlink() or not file.exists():
        return file.is_symlink()
    receipt = _receipt(file)
    return not (file.is_file() and receipt.is_file() and receipt.read_bytes() == _checksum(file))


def refuse_foreign(files: Iterable[Path]) -> None:
    if foreign := sorted(str(file) for file in files if _is_foreign(file)):
        raise ValueError(
            "the workflow would replace files that it did not write, or that were changed since: "
            f"{', '.join(foreign)}. Move them, or name another folder with `output:`"
        )


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A folder to write in. Files move from it to `folder` after their receipts are written, so
    that a kill never leaves one that looks foreign."""
    (folder / _RECEIPTS).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", dir=folder / _RECEIPTS) as stage:
        yield Path(stage)
        moves = {folder / file.name: file for file in Path(stage).iterdir()}
        refuse_foreign(moves)
        for target, file in moves.items():
            _receipt(target).write_bytes(_checksum(file))
            file.replace(target)
