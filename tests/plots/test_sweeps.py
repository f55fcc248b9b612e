"""A sweep's plot takes any setting as an axis, and leaves each share at its own place."""

import numpy as np
import pandas as pd
import pytest

import multispike as ms


def runs(**settings):
    """Four runs at one grid point, of which one finds both spikes and two find one."""
    model = {"order": 3, "dimension": 100, "snrs": "2 1", "weights": "", "spike_overlaps": ""}
    events = {
        "outcome": ["recovered", "undecided", "undecided", "undecided"],
        "recovered_count": [2, 1, 1, 0],
        **dict.fromkeys(["all_found", "first_found", "as_predicted"], (True, False, False, False)),
    }
    return pd.DataFrame(model | {"samples": 1e3} | events | settings)


def panel(figure, title):
    (axes,) = (each for each in figure.axes if title in each.get_title("left"))
    return axes


def test_curves_that_tie_are_drawn_on_each_other():
    table = pd.concat(runs(dimension=n, samples=m) for n in (10, 100) for m in (1e3, 1e4))
    axes = panel(ms.plot_sweep(table), "At least one")
    assert len(axes.lines) == 2
    for line in axes.lines:
        drawn = line.get_transform().transform(line.get_xydata())
        np.testing.assert_allclose(drawn, axes.transData.transform([[1e3, 0.75], [1e4, 0.75]]))


@pytest.mark.parametrize("values", [(0, 0.9), (False, True), ("heavy", "$light")])
def test_a_field_of_a_users_method_is_an_axis(values):
    table = pd.concat(runs(momentum=each, own_settings="momentum") for each in values)
    axes = panel(ms.plot_sweep(table), "Every spike")
    assert axes.get_xlabel() == "momentum"
    names = [label.get_text().replace("\\", "") for label in axes.get_xticklabels()]
    assert names == [str(each) for each in values]


def test_a_rule_is_one_setting_whatever_its_values():
    table = pd.concat(
        runs(samples=m, temperature=heat / m, temperature_rule=f"{heat}/M")
        for heat in (1, 2)
        for m in (1e3, 1e4, 1e5)
    )
    (legend,) = ms.plot_sweep(table).legends
    assert [text.get_text() for text in legend.texts] == ["$T$ = 1/M", "$T$ = 2/M"]
