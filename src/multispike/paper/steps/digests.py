"""Digests of the code that a step runs, since Snakemake misses edits to imported modules."""

import functools
import hashlib
import json
from importlib import metadata
from pathlib import Path
from typing import Any

import grimp

from multispike.files.provenance import PACKAGE, digest_of

_DRAWING = f"{PACKAGE.name}.plots"
_CLIENTS_OF_DRAWING = (_DRAWING, f"{PACKAGE.name}.paper")


@functools.cache
def _graph() -> grimp.ImportGraph:
    graph = grimp.build_graph(
        PACKAGE.name,
        include_external_packages=True,
        exclude_type_checking_imports=True,
        cache_dir=None,
    )
    # A result's `plot` method draws it and does not shape it, so restyling reruns no simulation.
    for edge in graph.find_matching_direct_imports(f"{PACKAGE.name}.** -> {_DRAWING}.**"):
        if not edge["importer"].startswith(_CLIENTS_OF_DRAWING):
            graph.remove_import(importer=edge["importer"], imported=edge["imported"])
    return graph


def _files(module: str) -> list[Path]:
    """A module or subpackage, with its CUDA source if it has one."""
    stem = PACKAGE.parent.joinpath(*module.split("."))
    candidates = (stem.with_suffix(".py"), stem.with_suffix(".cu"), stem / "__init__.py")
    return [file for file in candidates if file.is_file()]


@functools.cache
def _version(library: str) -> str:
    """Empty for the standard library, and for one that is optional and absent."""
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return ""


@functools.cache
def code_digest(*modules: str) -> str:
    """Of these modules of the package, all that they import from it, and their libraries."""
    graph, reached = _graph(), {f"{PACKAGE.name}.{module}" for module in modules}
    reached = reached.union(*map(graph.find_upstream_modules, reached))
    if PACKAGE.name in reached:  # its names load lazily, so they may lead anywhere
        reached = graph.modules
    own = {module for module in reached if module.partition(".")[0] == PACKAGE.name}
    versions = {library: _version(library) for library in reached - own}
    return key_of(digest_of(file for module in own for file in _files(module)), versions)


def key_of(*parts: Any) -> str:
    """A short name for plain data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
