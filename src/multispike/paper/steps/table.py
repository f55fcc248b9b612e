"""Step: publish a table that one or more studies contribute to."""

from pathlib import Path

import pandas as pd

from multispike.files.storage import write_text
from multispike.files.tables import load_tables
from multispike.paper.claims.estimates import MOST_INTERVALS
from multispike.paper.steps.formats import as_csv
from multispike.paper.steps.pages import pages_of


def _check_error_rate(claims: pd.DataFrame) -> None:
    count = len(claims) + (claims.control != "none").sum() + (claims.printed_form != "").sum()
    if count > MOST_INTERVALS:
        raise ValueError(
            f"the table has {count} intervals, and its error rate is set for {MOST_INTERVALS}: "
            "raise MOST_INTERVALS"
        )


def main(csv: str, studies: list[str], name: str, figures: dict[str, list[str]]) -> None:
    """`figures` names each study's figures, for the links of the claims table."""
    table = pd.concat(load_tables(path)[name] for path in studies)
    if name == "claims":
        _check_error_rate(table)
        table["figures"] = [" ".join(figures[study]) for study in table.study]
    write_text(csv, as_csv(table, 8))
    for path, text in pages_of(Path(csv)).items():
        write_text(path, text)
