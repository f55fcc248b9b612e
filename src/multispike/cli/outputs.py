"""Checks on the files that a command will write, so that it fails before the work.

They import `storage` late, because it loads NumPy and help does not need that.
"""

import itertools
from pathlib import Path
from typing import Any

import click

from multispike.cli.terminal import clear_errors


class _OutputFile(click.Path):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        from multispike.files.storage import check_writable

        path: Any = super().convert(value, param, ctx)
        with clear_errors():
            check_writable(path)
        return path


FILE = _OutputFile(dir_okay=False, readable=False, path_type=Path)


def check_outputs(*paths: Path | None) -> None:
    """Never write one of a command's files, inputs included, over another."""
    for one, other in itertools.combinations(filter(None, paths), 2):
        both_exist = one.exists() and other.exists()
        if one.samefile(other) if both_exist else one.resolve() == other.resolve():
            raise ValueError(f"{one} is named twice and would be overwritten: choose another name")


def check_format(path: Path | None, *suffixes: str) -> None:
    """Refuse a name, such as run.csv for an .npz archive, that promises another format."""
    from multispike.files.storage import check_suffix

    if path:
        check_suffix(path, *suffixes)
