"""The readable forms of the claims table and the exponents, made from their CSV files alone."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from multispike.paper.steps.claims_page import claims_pages
from multispike.paper.steps.formats import as_markdown, as_tex, with_interval
from multispike.paper.steps.tallies import headline

__all__ = ["PAGES", "headline", "pages_of"]


def _exponents(table: pd.DataFrame) -> tuple[str, str]:
    readable = pd.DataFrame(
        {
            "p": table.order,
            "Noise": table.noise,
            "Recovery of": table.outcome,
            "α in M ~ N^α": table.apply(with_interval, axis=1),
            "Runs": table.runs,
            "Undecided": table.undecided,
        }
    )
    return as_markdown(readable), as_tex(readable, "rlllrr")


def _thresholds(table: pd.DataFrame) -> tuple[str, str]:
    readable = pd.DataFrame(
        {
            "Method": table.method,
            "N": table.dimensions,
            "Stated α": table.stated,
            "α in M ~ N^α": table.apply(with_interval, axis=1),
            "Runs": table.runs,
            "Undecided": table.undecided,
            "Verdict": table.verdict,
        }
    )
    return as_markdown(readable), as_tex(readable, "llrlrrl")


PAGES: dict[str, Callable[[pd.DataFrame], tuple[str, str]]] = {
    "claims": claims_pages,
    "exponents": _exponents,
    "thresholds": _thresholds,
}


def pages_of(csv: Path) -> dict[Path, str]:
    """The text of the .md and .tex files that go with a table."""
    markdown, tex = PAGES[csv.stem](pd.read_csv(csv))
    return {csv.with_suffix(".md"): markdown, csv.with_suffix(".tex"): tex}
