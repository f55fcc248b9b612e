"""Write a figure as PDF and PNG, with its numbers as CSV."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from multispike.files.storage import write_text
from multispike.paper.steps.formats import as_csv
from multispike.plots.saving import save_figure


def publish(csv: str, numbers: pd.DataFrame, figure: Figure, digits: int | None = 8) -> None:
    write_text(csv, as_csv(numbers, digits))
    for suffix in (".pdf", ".png"):
        save_figure(figure, Path(csv).with_suffix(suffix))
