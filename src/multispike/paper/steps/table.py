"""Step: publish a table that one or more studies contribute to."""

from pathlib import Path

import pandas as pd

from multispike.files.storage import write_text
from multispike.files.tables import load_tables
from multispike.paper.claims.estimates import MOST_INTERVALS
from multispike.paper.steps.formats import as_csv
from multispike.paper.steps.pages import pages_of


def main(csv: str, studies: list[str], name: str) -> None:
    table = pd.concat(load_tables(path)[name] for path in studies)
    if name == "claims" and 2 * len(table) + (table.printed_form != "").sum() > MOST_INTERVALS:
        raise ValueError(
            f"the table's error rate is set for {MOST_INTERVALS} intervals: raise that"
        )
    write_text(csv, as_csv(table, 8))
    for path, text in pages_of(Path(csv)).items():
        write_text(path, text)
