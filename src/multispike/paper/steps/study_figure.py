"""Step: draw one of a study's figures."""

from typing import Any

from multispike.files.tables import load_tables
from multispike.paper.steps.publish import publish
from multispike.plots.sheets import plot_sheet


def main(csv: str, study: str, name: str, panels: dict[str, Any]) -> None:
    table = load_tables(study)[name]
    publish(csv, table, plot_sheet(table, panels))
