"""Write figures whole, and with the same bytes every time."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from multispike.files.storage import Location, replacing
from multispike.plots.style import journal_style
from multispike.support.validation import one_of

_UNSTAMPED = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
    "svg": {"Date": None, "Creator": None},
}
# Journals refuse the default, Type 3. SVG draws its letters as paths.
_TRUETYPE: dict[Any, int] = {"pdf.fonttype": 42, "ps.fonttype": 42}


def figure_format(path: Location) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    return one_of("figure format", extension, FigureCanvasBase.get_supported_filetypes())


def save_figure(figure: Figure, path: Location) -> None:
    kind = figure_format(path)
    with journal_style(), rc_context(_TRUETYPE), replacing(path) as partial:
        figure.savefig(partial, format=kind, metadata=_UNSTAMPED.get(kind))
