"""The tools of the tensor paper's studies, on inputs whose answer is known."""

from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import ROOT

import multispike as ms
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.tensor import stages
from multispike.paper.claims.tensor.power_laws import paired_exponent
from multispike.paper.steps.illustrations import shows_mechanism


@pytest.fixture(scope="module")
def clean_run():
    start = 1e-3 * np.array([[0.3, 1.5], [1.0, 0.4]])
    return ms.simulate(ms.Model(1e6, 3, (2, 1), 1), noise="none", start_correlations=start)


def test_a_paired_exponent_ignores_each_seeds_scale_and_seeds_without_the_effect():
    sizes = np.array([1e2, 1e4, 1e8])
    values = np.outer(sizes**-0.25, [1, 50, 0, 1e-3])
    exponent = paired_exponent(sizes, values)
    assert (exponent.low, exponent.high, exponent.size) == pytest.approx((-0.25, -0.25, 3))
    assert np.isnan(paired_exponent(sizes, 0 * values).value)


def test_elimination_needs_small_rivals_and_no_relapse(clean_run):
    def holds(correlations):
        run = replace(clean_run, correlations=correlations)
        return stages.enters_and_stays(stages.eliminated(run, 2, stages.EPSILON))

    path = clean_run.correlations
    assert holds(path)
    assert not holds(path + 0.1 * np.eye(2))
    assert not holds(np.concatenate([path, path[:1], path[-1:]]))


def test_figure_1_refuses_a_late_pair_and_one_that_changes_sign(clean_run):
    crossing = clean_run.correlations.copy()
    crossing[1, 1, 0] *= -1
    assert shows_mechanism(clean_run)
    assert not shows_mechanism(replace(clean_run, correlations=crossing))
    assert not shows_mechanism(replace(clean_run, hitting_times=2 * clean_run.hitting_times))


@pytest.mark.parametrize("name", ["tensor.gaussian_matrices", "tensor.retraction"])
def test_the_appendix_holds_and_rejects_its_faults(name):
    checks = import_module(f"multispike.paper.claims.{name}").study(Lab(name, 12345, 1)).checks
    assert all(check.verdict.startswith("holds") for check in checks)


def test_the_manual_has_every_statement_and_the_table_has_its_rows():
    page = " ".join((ROOT / "docs/tensor-paper.md").read_text(encoding="utf-8").split())
    statements = yaml.safe_load((ROOT / "workflow/statements.yaml").read_bytes())
    rows = pd.read_csv(ROOT / "figures/claims.csv").statement
    for entry in statements["theorems"] + statements["errata"]:
        assert entry["finding"] in page.replace("\\", "")
        assert all(rows.str.startswith(start).any() for start in entry["rows"])
