"""Move series apart, on the page only, where they share an x and would hide each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation

from multispike.support.arrays import Array

_WIDTH = 4 / 72  # inches, a little more than a marker


class Marks(NamedTuple):
    artists: list[Artist]
    points: pd.DataFrame  # x, y, low and high
    joined: bool  # a line shows where it is, so it moves only if most of it is hidden


def _extents(axes: Axes, points: pd.DataFrame) -> Array:
    """Each point's x, bottom and top, in inches."""
    bottom, top = (
        axes.transData.transform(np.column_stack([points.x, end.fillna(points.y)]))
        for end in (points.low, points.high)
    )
    return np.column_stack([bottom, top[:, 1]]) / axes.figure.dpi


def _hides(axes: Axes, later: Marks, earlier: Marks) -> bool:
    x, bottom, top = _extents(axes, later.points).T[:, :, None]
    other_x, other_bottom, other_top = _extents(axes, earlier.points).T
    touching = (bottom < other_top + _WIDTH) & (other_bottom < top + _WIDTH)
    hidden = (touching & (np.abs(x - other_x) < _WIDTH / 40)).any(axis=1)
    return bool(hidden.mean() > (0.5 if later.joined else 0))


def dodge(axes: Axes, series: Sequence[Marks]) -> None:
    """The first series stays, and those in its way go right and left in turn."""
    axes.autoscale_view()
    slots: list[int] = []
    for own in series:
        pairs = zip(slots, series, strict=False)
        taken = {slot for slot, other in pairs if _hides(axes, own, other)}
        slot = min(set(range(len(taken) + 1)) - taken)
        slots.append(slot)
        inches = _WIDTH * ((slot + 1) // 2) * (1 if slot % 2 else -1)
        shift = ScaledTranslation(inches, 0, axes.figure.dpi_scale_trans)
        for artist in own.artists if slot else ():
            artist.set_transform(axes.transData + shift)
