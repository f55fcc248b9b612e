"""Compare rebuilt figures with committed ones. docs/claims.md states the tolerances."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from multispike.paper.steps.pages import PAGES, pages_of
from multispike.support.arrays import Array

PATH_TOLERANCE = 2e-3  # two devices, each within 1e-3 of the true path
RELATIVE_TOLERANCE = 1e-6
_COUNTS = ("sample_size", "runs", "stuck", "undecided", "failed")
_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e[-+]?\d+)?%?")
_MOST_PER_COLUMN = 20


def differences(committed: Path, rebuilt: Path) -> Iterator[str]:
    """One line for each file or value that differs."""
    old_names, new_names = (
        {file.name for file in folder.glob("[!.]*")} for folder in (committed, rebuilt)
    )
    for name in sorted(old_names | new_names):
        old, new = committed / name, rebuilt / name
        if name not in old_names & new_names:
            yield f"{old}: {'missing' if name in new_names else 'not made by the workflow'}"
        elif old.suffix == ".csv":
            found = [
                f"{old}: {each}" for each in _table_differences(pd.read_csv(old), pd.read_csv(new))
            ]
            yield from found or _stale_pages(old)
        elif old.suffix == ".txt" or name == "README.md":
            texts = (file.read_text(encoding="utf-8") for file in (old, new))
            yield from (f"{old}: {each}" for each in _caption_differences(*texts))


def _stale_pages(csv: Path) -> Iterator[str]:
    for path, text in pages_of(csv).items() if csv.stem in PAGES else ():
        if path.exists() and path.read_text(encoding="utf-8") != text:
            yield f"{path}: does not say what {csv.name} says"


def _caption_differences(old: str, new: str) -> Iterator[str]:
    """Words and numbers must match, except that a share of seeds may move by two points."""
    if _NUMBER.split(old) != _NUMBER.split(new):
        yield "the wording differs"
        return
    for before, after in zip(_NUMBER.findall(old), _NUMBER.findall(new), strict=True):
        if abs(float(before.rstrip("%")) - float(after.rstrip("%"))) > 2 * after.endswith("%"):
            yield f"committed {before}, rebuilt {after}"


def _allowed(new: pd.DataFrame, column: str) -> Array:
    """Taken from the rebuilt table, so that editing a committed tolerance hides nothing."""
    values = np.abs(new[column].to_numpy(float))
    if re.fullmatch(r"(noiseless_)?m_\d+_\d+", column):
        return np.full(len(new), PATH_TOLERANCE)
    if column in _COUNTS:
        return 2 + 0.02 * values
    stated = re.fullmatch(r"(control_|printed_|)(estimate|low|high|y|tolerance)", column)
    slack = new.get(f"{stated[1]}tolerance", 0) if stated else 0
    return (
        np.nan_to_num(np.asarray(slack, float), posinf=np.inf)
        + RELATIVE_TOLERANCE * values
        + 1e-12 * (column == "x")
    )


def _table_differences(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    if list(old.columns) != list(new.columns) or len(old) != len(new):
        yield "committed {}, rebuilt {}".format(
            *(f"{len(t)} rows of {list(t)}" for t in (old, new))
        )
        return
    labels = new.filter(["statement", "panel", "series", "outcome", "time"]).astype(str)
    for column in new.columns.drop("device", errors="ignore"):
        before, after = old[column], new[column]
        same = (before == after) | (before.isna() & after.isna())
        if after.dtype.kind in "iuf":
            same |= (pd.to_numeric(before, errors="coerce") - after).abs() <= _allowed(new, column)
        rows = np.flatnonzero(~same)
        for row in rows[:_MOST_PER_COLUMN]:
            where = f"line {row + 2} ({', '.join(labels.iloc[row])})"
            yield f"{where}, {column}: committed {before[row]}, rebuilt {after[row]}"
        if len(rows) > _MOST_PER_COLUMN:
            yield f"{column}: {len(rows) - _MOST_PER_COLUMN} more values differ"
