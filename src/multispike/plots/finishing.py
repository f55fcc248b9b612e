"""The last step of every public plot."""

from typing import cast

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multispike.files.storage import Location
from multispike.plots.saving import save_figure


def finished(axes: Axes, path: Location | None) -> Figure:
    """The figure that holds these axes, saved if a path is given."""
    figure = cast(Figure, axes.get_figure(root=True))
    if path is not None:
        save_figure(figure, path)
    return figure
