"""Step: draw one of a study's figures."""

from typing import Any

from multispike.artifact.publish import publish
from multispike.plots.sheets import plot_sheet
from multispike.tables import load_tables


def main(csv: str, study: str, name: str, panels: dict[str, Any]) -> None:
    table = load_tables(study)[name]
    publish(csv, table, plot_sheet(table, panels))
