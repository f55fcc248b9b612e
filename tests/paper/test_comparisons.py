"""The comparison of runs with the critical limit, on shares that are known."""

import numpy as np
import pandas as pd
import pytest

import multispike as ms
from multispike.paper.claims.exponent import fitted_alpha
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.tensor.comparisons import gaps, largest
from multispike.paper.claims.tensor.critical_langevin import EXACT
from multispike.paper.claims.trials import table_of
from multispike.simulation.options import LOOSE


def coins(rng, shares, size):
    points = np.repeat(range(len(shares)), size)
    return pd.DataFrame(
        {"point": points, "heads": rng.random(len(points)) < np.take(shares, points)}
    )


def heads(table):
    return table[["heads"]]


def test_a_pooled_gap_has_the_stated_error(rng):
    found = pd.concat(
        gaps(coins(rng, [0.2, 0.6], 300), coins(rng, [0.1, 0.6], 600), heads) for _ in range(100)
    )
    assert found.value.mean() == pytest.approx(0.05, abs=0.01)
    assert found.value.std() == pytest.approx(found.error.mean(), rel=0.25)


def test_gaps_of_opposite_sign_cancel_only_when_pooled(rng):
    runs, limit = coins(rng, [0.3, 0.7], 3000), coins(rng, [0.5, 0.5], 3000)
    assert largest(gaps(runs, limit, heads), 1).low == 0
    apart = largest(gaps(runs, limit, heads, pooled=False), 1)
    assert 0.1 < apart.low < 0.2 < apart.high < 0.3


def test_runs_without_a_transition_leave_the_exponent_unknown():
    runs = pd.DataFrame({"dimension": [10, 10, 100, 100], "samples": [1, 2, 1, 2], "found": True})
    assert fitted_alpha(runs, "found").high == np.inf


def test_ending_a_hot_run_once_it_arrives_keeps_its_hitting_time():
    ours = table_of(EXACT.runs(Lab("test", 0, 1), EXACT.dimensions, 12))
    model, rules = EXACT.model(*EXACT.dimensions, *EXACT.ratios), {"t_end": f"{EXACT.end} M^(1/2)"}
    rules |= {"method": "langevin", "temperature": f"{EXACT.heat}/M^(1/2)"}
    whole = ms.ensemble(model, ours.seed, noise=EXACT.noise, workers=1, **rules, **LOOSE)
    assert 0 < ours.censored_0.sum() == whole.censored_0.sum() < 12
    np.testing.assert_allclose(ours.hitting_time_0, whole.hitting_time_0, rtol=1e-6)
