import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import multispike as ms
from multispike.simulation.arrivals import arrival_curve
from multispike.simulation.options import LOOSE
from multispike.simulation.power_law import fitted_law

RATIOS = 10.0 ** np.arange(-2, 4)


def made_up(rng, curve, seeds=400, ratios=RATIOS, luck=0.0):
    """A sweep whose share is `curve` of log(M / (2·N^1.3)). Seeds share some of their luck."""
    axes = [range(seeds), [1e3, 1e6, 1e9], ratios]
    runs = pd.MultiIndex.from_product(axes).to_frame(False, ["seed", "dimension", "ratio"])
    runs["samples"] = runs.ratio * runs.dimension**1.3
    draws = np.where(
        rng.random(len(runs)) < luck, rng.random(seeds)[runs.seed], rng.random(len(runs))
    )
    found = draws < curve(np.log(runs.ratio / 2))
    return runs.assign(
        **dict.fromkeys(("all_found", "first_found", "as_predicted", "any_found"), found),
        outcome=np.where(found, "recovered", "undecided"),
        order=3,
        snrs="1",
        weights="",
        spike_overlaps="",
    )


def bent(z):
    return expit(z - 0.5 * (np.hypot(1, z) - 1))


@pytest.fixture(scope="module")
def sweep():
    samples = ["0.01 N", "0.3 N", "3 N", "1000 N"]
    return ms.sweep(
        dimension=[1e3, 1e7],
        order=3,
        snrs=(1,),
        samples=samples,
        t_end="2 M^(1/2)",
        seeds=40,
        workers=1,
        **LOOSE,
    )


def test_the_law_is_where_half_succeed_though_the_tails_differ(rng):
    law = ms.sample_complexity(made_up(rng, bent, seeds=2000))
    assert law.exponent == pytest.approx(1.3, abs=4 * law.standard_error)
    assert law.standard_error < 0.005
    assert law.prefactor * 1e6**law.exponent == pytest.approx(2 * 1e6**1.3, rel=0.08)
    np.testing.assert_allclose(law.thresholds, 2 * law.thresholds.index**1.3, rtol=0.15)
    assert "doubt" not in law.summary()


@pytest.mark.parametrize("luck", [0, 0.9])
def test_the_error_is_calibrated_when_seeds_are_shared_and_the_curve_is_not_ours(rng, luck):
    def levelling(z):
        return 0.8 * stats.norm.cdf(z / 2)

    laws = [fitted_law(made_up(rng, levelling, 100, luck=luck), "all_found") for _ in range(60)]
    scores = [(law.exponent - 1.3) / law.standard_error for law in laws]
    assert abs(np.mean(scores)) < 0.45
    assert 0.7 < np.std(scores) < 1.3


def test_seeds_that_do_the_same_at_every_dimension_still_leave_an_interval(rng):
    low, high = ms.sample_complexity(made_up(rng, bent, 30, luck=1)).interval
    assert 1.2 < low < 1.299 < 1.301 < high < 1.4


def test_shares_that_follow_no_power_law_raise_a_doubt(rng):
    table = made_up(rng, bent)
    table.loc[table.dimension == 1e6, "samples"] *= 20
    assert "doubt" in ms.sample_complexity(table).summary()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.query("dimension < 1e9 or ratio > 5"), "N = 1e.09.*add smaller samples"),
        (lambda t: t.query("ratio < 2"), "does not bracket.*add larger samples"),
        (lambda t: t.assign(all_found=t.ratio > 1), "steps over the transition"),
        (lambda t: t.query("dimension == 1e6"), "two dimensions"),
        (lambda t: t.assign(seed=t.seed % 2), "at least 5 seeds"),
        (lambda t: t.assign(snrs=np.where(t.dimension > 1e3, "1", "2")), "values of snrs"),
        (lambda t: pd.concat([t.assign(t_end=1.0), t.assign(t_end=9.0)]), "values of t_end"),
        (lambda t: t.assign(outcome=t.outcome.mask(t.index == 0, "failed")), "1 runs failed"),
        (lambda t: t.drop(columns="samples"), "no column 'samples'"),
    ],
)
def test_a_table_that_cannot_give_the_law_is_refused(rng, change, message):
    with pytest.raises(ValueError, match=message):
        ms.sample_complexity(change(made_up(rng, bent)))


def test_a_real_sweep_gives_the_exponent_of_the_paper_also_from_its_file(sweep):
    law = ms.sample_complexity(sweep)
    assert law.exponent == pytest.approx(1, abs=4 * law.standard_error)
    assert f"{(sweep.outcome == 'undecided').sum()} runs ended undecided" in law.summary()
    saved = pd.read_csv(io.StringIO(sweep.to_csv(index=False)))
    assert ms.sample_complexity(saved).interval == pytest.approx(law.interval)
    drawn = law.plot(exponent=1).axes[0].containers
    for each, (_, runs) in zip(drawn, sweep.groupby("dimension"), strict=True):
        np.testing.assert_allclose(each[0].get_xdata().astype(float), [0.01, 0.3, 3, 1000])
        np.testing.assert_allclose(
            each[0].get_ydata().astype(float), runs.groupby("samples").all_found.mean()
        )


def test_an_undecided_run_counts_until_it_ends_and_a_stuck_one_for_ever():
    runs = pd.DataFrame(
        [
            ("recovered", 2.5, 1, 2, False, False),
            ("undecided", 3, 0.5, 3, False, True),
            ("stuck", 1, np.inf, np.inf, False, False),
            ("recovered", 6, 5, 4, False, False),
            ("failed", np.nan, np.nan, np.nan, True, True),
        ],
        columns=[
            "outcome",
            "end_time",
            "hitting_time_0",
            "hitting_time_1",
            "censored_0",
            "censored_1",
        ],
    )
    runs = runs.assign(all_found=runs.outcome == "recovered", any_found=runs.hitting_time_0 < 9)
    every, some = (
        arrival_curve(runs, each).groupby("time").share.last()
        for each in ("all_found", "any_found")
    )
    assert every.to_dict() == pytest.approx({2: 1 / 4, 3: 1 / 4, 5: 5 / 8, 6: 5 / 8})
    assert some.to_dict() == pytest.approx({0.5: 1 / 4, 1: 2 / 4, 4: 3 / 4, 6: 3 / 4})


def test_each_curve_of_arrivals_ends_at_its_share(sweep):
    saved = pd.read_csv(io.StringIO(sweep.to_csv(index=False)))
    ax = ms.plot_arrivals(saved).axes[0]
    limit = ms.critical_limit(ms.Model(1e6, 3, (2, 1), "N"), 300, t_end=2000)
    ms.plot_arrivals(limit, ax=ax)
    shares = [
        *sweep.groupby(["dimension", "samples"]).all_found.mean(),
        limit.all_found.mean(),
        limit.any_found.mean(),
    ]
    assert [line.get_ydata()[-1] for line in ax.lines] == pytest.approx(shares)
    assert len({text.get_text() for text in ax.get_legend().texts}) == len(shares)
