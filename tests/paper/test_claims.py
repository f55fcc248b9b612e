"""The statistics and the verdict rule, and the studies that are quick enough to run here."""

import io
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from scipy import stats
from scipy.special import expit
from statsmodels.regression.linear_model import OLS

from multispike.paper.claims import estimates
from multispike.paper.claims.estimates import Estimate
from multispike.paper.claims.exponent import fitted_alpha
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.verdict import Check, Printed, near
from multispike.paper.steps.catalogue import read_catalogue
from multispike.paper.steps.formats import as_csv, as_markdown
from multispike.paper.steps.typeset import tex_text

RIGHT, VAGUE, WRONG = Estimate(1, 0.9, 1.1, 9), Estimate(1, 0, 2, 9), Estimate(2, 1.9, 2.1, 9)


@pytest.mark.parametrize(
    ("estimate", "control", "printed", "verdict"),
    [
        (RIGHT, WRONG, None, "holds"),
        (RIGHT, WRONG, RIGHT, "holds"),
        (RIGHT, WRONG, WRONG, "holds as corrected"),
        (RIGHT, WRONG, VAGUE, "inconclusive"),
        (RIGHT, VAGUE, None, "inconclusive"),
        (VAGUE, WRONG, None, "inconclusive"),
        (Estimate(np.nan, np.nan, np.nan, 0), WRONG, None, "inconclusive"),
        (WRONG, WRONG, WRONG, "fails"),
        (RIGHT, None, None, "holds"),
        (RIGHT, None, WRONG, "holds as corrected"),
        (VAGUE, None, None, "inconclusive"),
        (WRONG, None, None, "fails"),
    ],
)
def test_verdicts(estimate, control, printed, verdict):
    one = near(1, resolution=0.2)
    check = Check(
        statement="",
        quantity="",
        prediction=one,
        estimate=estimate,
        fault="planted" if control else "",
        control=control,
        printed=printed and Printed("", one, printed),
    )
    assert check.row()["verdict"] == verdict
    assert check.row()["control"] == {WRONG: "rejected", VAGUE: "missed", None: "none"}[control]


@pytest.mark.parametrize("half", [{"fault": "planted"}, {"control": WRONG}])
def test_a_fault_and_its_control_come_together(half):
    with pytest.raises(ValueError, match="or neither"):
        Check(statement="", quantity="", prediction=near(1), estimate=RIGHT, **half)


def test_intervals_match_scipy(rng):
    outcomes, x = rng.random(50) < 0.3, rng.standard_normal(4000)
    y, level = 2 * x + rng.standard_normal(4000), 1 - estimates.ERROR_RATE
    share, mean, slope = estimates.proportion(outcomes), estimates.mean(y), estimates.slope(x, y)
    exact = stats.binomtest(outcomes.sum(), 50).proportion_ci(level)
    assert (share.low, share.high) == pytest.approx(exact)
    assert (mean.low, mean.high) == pytest.approx(
        stats.ttest_1samp(y, 0).confidence_interval(level)
    )
    line = stats.linregress(x, y)
    assert slope.value == pytest.approx(line.slope)
    assert slope.high - slope.value == pytest.approx(
        stats.norm.ppf((1 + level) / 2) * line.stderr, 0.1
    )


def test_the_exponent_and_its_error_are_calibrated_on_shared_seeds(rng):
    grid = pd.MultiIndex.from_product([range(150), [1e3, 1e6, 1e9], [0.1, 1, 10]])
    runs = grid.to_frame(False, ["seed", "dimension", "ratio"]).eval(
        "samples = ratio * dimension**1.3"
    )
    scores = []
    for _ in range(60):
        luck = 2 * rng.standard_normal(150)[runs.seed]
        found = rng.random(len(runs)) < expit(np.log(runs.ratio) + luck)
        alpha = fitted_alpha(runs.assign(found=found), "found")
        scores.append(
            (alpha.value - 1.3)
            / (alpha.high - alpha.value)
            * stats.t.isf(estimates.ERROR_RATE / 2, 149)
        )
    assert stats.kstest(scores, "norm").pvalue > 1e-3


@pytest.mark.parametrize(
    "name",
    [
        "tensor.equations",
        "tensor.matrix_case",
        "lazy.limits",
        "mixtures.spectrum",
        "mixtures.perturbation",
        "mixtures.annulus",
        "mixtures.landscape",
        "mixtures.growth",
        "mixtures.epochs",
        "mixtures.integration",
    ],
)
def test_quick_studies_hold_under_a_seed_of_their_own(name):
    findings = import_module(f"multispike.paper.claims.{name}").study(Lab(name, 12345, 1))
    assert all(check.verdict.startswith("holds") for check in findings.checks)


@pytest.mark.parametrize("name", ["lazy.law", "lazy.completion"])
def test_lazy_noise_passes_where_its_planted_faults_do_not(name):
    checks = import_module(f"multispike.paper.claims.{name}").study(Lab(name, 12345, 0.2)).checks
    assert not any(check.verdict == "fails" for check in checks)
    assert all(c.prediction.judge(c.control) != "holds" for c in checks if c.control)


def test_a_slope_has_the_error_of_statsmodels(rng):
    x = rng.standard_normal(12)
    y = x + np.exp(x) * rng.standard_normal(12)
    line, slope = OLS(y, np.vander(x, 2)).fit(cov_type="HC3", use_t=True), estimates.slope(x, y)
    assert (slope.low, slope.high) == pytest.approx(line.conf_int(estimates.ERROR_RATE)[0])


def test_the_committed_table_covers_every_study_and_rejects_every_fault():
    claims = pd.read_csv(ROOT / "figures/claims.csv")
    assert set(claims.study) == set(read_catalogue(ROOT / "workflow/studies"))
    assert claims.control.isin(["rejected", "none"]).all()
    assert (ROOT / "figures/claims.tex").read_text(encoding="utf-8").isascii()


def test_text_stays_text_in_every_format():
    text = 'a_b, "100%" & {x} | \\input $y$ λᵢ² <b>'
    table = pd.DataFrame({"name": [text]})
    assert pd.read_csv(io.StringIO(as_csv(table))).name[0] == text
    assert as_markdown(table).splitlines()[2].replace("\\|", "").count("|") == 2
    assert tex_text(text) == (
        r'a\_b, "100\%" \& \{x\} $|$ \textbackslash{}input \$y\$ $\lambda$${}_{i}$${}^{2}$ $<$b$>$'
    )
