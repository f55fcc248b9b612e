"""Which code and which libraries made a result."""

import functools
import hashlib
import platform
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
_LIBRARIES = ("multispike", "numpy", "scipy", "numba")


def digest_of(files: Iterable[Path]) -> str:
    """A SHA-256 of the package's source files, the same in every checkout."""
    digest = hashlib.sha256()
    for name, file in sorted((file.relative_to(PACKAGE).as_posix(), file) for file in files):
        digest.update(f"{name}\0{file.read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()


@functools.cache
def provenance() -> dict[str, str]:
    return {
        "code": digest_of([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.cu")]),
        "python": platform.python_version(),
        **{name: import_module(name).__version__ for name in _LIBRARIES},
    }
