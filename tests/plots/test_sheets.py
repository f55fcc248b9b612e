"""No series of a sheet hides another, and none moves without need."""

import numpy as np
import pytest

from multispike.paper.claims.estimates import Estimate
from multispike.paper.claims.series import band, curve, stacked
from multispike.plots.sheets import plot_sheet

X = [1, 10, 100]


def drawn(*parts):
    (axes,) = plot_sheet(stacked(*parts), {"one": {"xscale": "log"}}).axes
    axes.figure.draw_without_rendering()
    return axes.lines


def places(lines):
    """Of each line's first point, across the page, in points."""
    pixels = [line.get_transform().transform(line.get_xydata())[0, 0] for line in lines]
    return np.array(pixels) * 72 / lines[0].figure.dpi


@pytest.mark.parametrize("kind", ["dots", "steps"])
def test_equal_series_are_a_marker_apart_and_keep_their_numbers(kind):
    lines = drawn(*(curve("one", f"{kind}: {name}", X, [1, 2, 3], tolerance=0) for name in "abc"))
    assert np.diff(np.sort(places(lines))).min() >= lines[0].get_markersize()
    assert all(list(line.get_xdata()) == X for line in lines)


@pytest.mark.parametrize(("half", "moved"), [(0.1, False), (0.6, True)])
def test_error_bars_move_only_if_they_overlap(half, moved):
    parts = (band("one", str(y), X, [Estimate(y, y - half, y + half, 9)] * 3) for y in (1, 2))
    assert (np.ptp(places(drawn(*parts))) > 1) == moved


def test_collapsing_bands_stay_in_place_and_mark_different_points():
    estimates = [Estimate(1, 0, 2, 9)] * 3
    lines = drawn(*(band("one", f"band: {name}", X, estimates) for name in "abc"))
    assert np.ptp(places(lines)) == 0
    assert sorted(line.get_markevery() for line in lines) == [(0, 3), (1, 3), (2, 3)]
