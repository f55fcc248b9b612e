"""Digests of the code that a step runs, since Snakemake misses edits to imported modules."""

import functools
import hashlib
import json
import re
from pathlib import Path
from typing import Any

from multispike.provenance import PACKAGE, digest_of

# Imports inside functions, such as a run's `plot`, do not shape a step's result.
_IMPORT = re.compile(r"^from multispike([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def _files(module: str) -> list[Path]:
    """A module or subpackage, with its CUDA source if it has one."""
    stem = PACKAGE.joinpath(*module.split("."))
    candidates = (stem.with_suffix(".py"), stem.with_suffix(".cu"), stem / "__init__.py")
    return [file for file in candidates if module and file.is_file()]


@functools.cache
def _imports(file: Path) -> list[Path]:
    found = []
    for package, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
        modules = [f"{package}.{name}" for name in re.findall(r"\w+", names)]
        submodules = [each for module in modules for each in _files(module)]
        found += submodules or _files(package)
    return found


@functools.cache
def code_digest(*modules: str) -> str:
    """Of these modules of the package, and all that they import from it."""
    pending, seen = [file for module in modules for file in _files(module)], set()
    while pending:
        if (file := pending.pop()) not in seen:
            seen.add(file)
            pending += _imports(file)
    return digest_of(seen)


def key_of(*parts: Any) -> str:
    """A short name for plain data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
