"""A study's independent runs, and how they are dealt into parts and put back in order.

A study that declares `trials(lab)` gets their tables from `lab.run`, whoever ran them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import pandas as pd

from multispike.support.arrays import Array

# A trial returns one row of a table. All its randomness must be fixed before it is called, as a
# seed or as drawn arrays, since every part lists all the trials and calls only its own.
Trials = Iterable[Callable[[], Mapping[str, Any] | Array]]
Tables = dict[str, pd.DataFrame]


def table_of(trials: Trials) -> pd.DataFrame:
    return pd.DataFrame([trial() for trial in trials])


def run_part(trials: Mapping[str, Trials], part: int, parts: int) -> Tables:
    """Trials are dealt like cards. Neighbours cost about the same, and so then do the parts."""
    return {name: table_of(islice(each, part, None, parts)) for name, each in trials.items()}


def rejoined(parts: Sequence[Tables]) -> Tables:
    """The whole tables, from those of parts 0, 1, ... in that order."""

    def whole(name: str) -> pd.DataFrame:
        hands = pd.concat(part[name] for part in parts if len(part[name]))
        return hands.sort_index(kind="stable").reset_index(drop=True)

    return {name: whole(name) for name in parts[0]}
