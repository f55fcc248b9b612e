"""A sheet puts every point where its numbers say, and names every series."""

import numpy as np
import pytest

from multispike.paper.claims.estimates import Estimate
from multispike.paper.claims.series import band, curve, stacked
from multispike.plots.sheets import plot_sheet

X, Y = [1, 10, 100], [0.2, 0.5, 1]


def line(panel, name):
    return curve(panel, name, X, Y, tolerance=0)


def named(figure):
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    return sorted(text.get_text() for legend in legends for text in legend.get_texts())


@pytest.mark.parametrize("kind", ["", "dots: ", "steps: ", "band: "])
def test_series_that_tie_are_drawn_on_each_other_and_all_show(kind):
    shares = [Estimate(y, y - 0.1, y, 9) for y in Y]
    table = stacked(*(band("one", f"{kind}{name}", X, shares) for name in "abc"))
    (axes,) = plot_sheet(table, {"one": {"xscale": "log"}}).axes
    lines = [each for each in axes.lines if each.get_marker() != "_"]  # without the bars' caps
    for each in lines:
        drawn = each.get_transform().transform(each.get_xydata())
        np.testing.assert_allclose(drawn, axes.transData.transform(np.transpose([X, Y])))
    assert len({each.get_marker() for each in lines}) == 3
    assert {each.get_markerfacecolor() for each in lines} == {"none"}


def test_every_series_is_in_a_legend_once_and_keeps_its_look():
    table = stacked(
        *(line("one", name) for name in ("a", "b", "guide: lost, a", "guide: lost, b")),
        *(line("two", name) for name in ("b", "c", "theory: fit", "arrows: steps")),
    )
    figure = plot_sheet(table, {"one": {}, "two": {"legend": False}})
    assert named(figure) == ["a", "b", "c", "fit", "lost", "steps"]
    first, second = ({each.get_label(): each.get_color() for each in a.lines} for a in figure.axes)
    assert first["b"] == second["b"]
    assert len({first["a"], first["b"], second["c"]}) == 3


@pytest.mark.parametrize("settings", [{}, {"ylim": [0, 1.7]}, {"yscale": "log"}])
def test_an_axis_of_shares_ends_at_one(settings):
    (axes,) = plot_sheet(line("one", "a"), {"one": settings | {"ylabel": "share of runs"}}).axes
    assert axes.spines["left"].get_bounds()[1] == 1
    assert 1 < axes.get_ylim()[1] < 1.1
