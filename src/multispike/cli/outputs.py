"""Checks on the files that a command will write."""

import os
from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path)


def check_outputs(*paths: Path | None) -> None:
    """Fail before the work rather than after it, and never write one file over another."""
    named = [path.resolve() for path in paths if path]
    if len(set(named)) < len(named):
        raise ValueError(f"{named[0]} is named twice and would be overwritten: choose another name")
    for path in named:
        folder = next(parent for parent in path.parents if parent.exists())
        if not folder.is_dir() or not (path.exists() or os.access(folder, os.W_OK)):
            raise ValueError(f"cannot write {path}: {folder} is not a writable folder")
