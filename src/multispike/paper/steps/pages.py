"""The readable forms of the claims table and the exponents, made from their CSV files alone."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from multispike.paper.steps.formats import as_markdown, as_tex

# The studies that test this package, and no statement of a paper.
OWN_NUMERICS = ("lazy.", "asymptotic.", "mixtures.integration")


def _interval(row: pd.Series) -> str:
    bounds = f" [{row.low:.4g}, {row.high:.4g}]" if row.low != row.high else ""
    return f"{row.estimate:.4g}{bounds}"


def _tally(table: pd.DataFrame, subject: str) -> str:
    counts = (f"**{name}: {count}**" for name, count in table.verdict.value_counts().items())
    return f"{len(table)} checks of {subject}: {', '.join(counts)}."


def _claims(table: pd.DataFrame) -> tuple[str, str]:
    readable = pd.DataFrame(
        {
            "Statement": table.statement,
            "Measured": table.quantity,
            "Prediction": table.prediction,
            "Estimate": table.apply(_interval, axis=1),
            "Samples": table.sample_size,
            "Verdict": table.verdict,
            "Control": table.fault + ": " + table.control,
        }
    )
    corrected = table.dropna(subset="printed_form")
    side_by_side = pd.DataFrame(
        {
            "Statement": corrected.statement,
            "As printed": corrected.printed_form,
            "Printed form predicts": corrected.printed_prediction,
            "Printed form gives": corrected.printed_estimate.map("{:.4g}".format),
            "As corrected": corrected.quantity,
            "Corrected form predicts": corrected.prediction,
            "Corrected form gives": corrected.estimate.map("{:.4g}".format),
        }
    )
    ours = table.study.str.startswith(OWN_NUMERICS)
    markdown = (
        f"# What holds\n\n{_tally(table[~ours], 'the papers')} "
        f"{_tally(table[ours], 'our own numerics')} "
        f"Planted faults rejected: {(table.control == 'rejected').sum()}.\n\n"
        "Intervals hold for the whole table at once, with probability 99%. "
        "docs/claims.md gives the rule for verdicts.\n\n"
        f"## Printed and corrected forms\n\n{as_markdown(side_by_side)}\n"
        f"## Every check\n\n{as_markdown(readable)}"
    )
    widths = (0.12, 0.24, 0.08, 0.12, 0.06, 0.08, 0.14)
    columns = "".join(f"p{{{width}\\linewidth}}" for width in widths)
    return markdown, as_tex(readable, columns) + as_tex(side_by_side, r"p{0.12\linewidth}" * 7)


def _exponents(table: pd.DataFrame) -> tuple[str, str]:
    readable = pd.DataFrame(
        {
            "p": table.order,
            "Recovery of": table.outcome,
            "α in M ~ N^α": table.apply(_interval, axis=1),
            "Runs": table.runs,
            "Undecided": table.undecided,
        }
    )
    return as_markdown(readable), as_tex(readable, "rllrr")


def _thresholds(table: pd.DataFrame) -> tuple[str, str]:
    readable = pd.DataFrame(
        {
            "Method": table.method,
            "N": table.dimensions,
            "Stated α": table.stated,
            "α in M ~ N^α": table.apply(_interval, axis=1),
            "Runs": table.runs,
            "Undecided": table.undecided,
            "Verdict": table.verdict,
        }
    )
    return as_markdown(readable), as_tex(readable, "llrlrrl")


PAGES: dict[str, Callable[[pd.DataFrame], tuple[str, str]]] = {
    "claims": _claims,
    "exponents": _exponents,
    "thresholds": _thresholds,
}


def pages_of(csv: Path) -> dict[Path, str]:
    """The text of the .md and .tex files that go with a table."""
    markdown, tex = PAGES[csv.stem](pd.read_csv(csv))
    return {csv.with_suffix(".md"): markdown, csv.with_suffix(".tex"): tex}
