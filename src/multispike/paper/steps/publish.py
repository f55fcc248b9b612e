"""Write a figure as PDF and PNG, with its numbers as CSV."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from multispike.files.storage import write_text
from multispike.paper.steps.formats import as_csv
from multispike.plots.saving import save_figure


def publish(csv: str, numbers: pd.DataFrame, figure: Figure, digits: int | None = 8) -> None:
    write_text(csv, as_csv(numbers, digits))
    save_figure(figure, Path(csv).with_suffix(".pdf"))
    # The picture keeps that layout, which takes as long to find as to draw.
    figure.set_layout_engine(None)
    save_figure(figure, Path(csv).with_suffix(".png"))
