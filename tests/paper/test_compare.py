"""The artifact check's comparison, on copies of the committed figures."""

import shutil

import pandas as pd
import pytest
from helpers import ROOT

from multispike.paper.steps.compare import differences

FIGURES = ROOT / "figures"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FIGURES, tmp_path / "figures")


def test_the_figures_agree_with_themselves(copy):
    assert not list(differences(copy, FIGURES))


@pytest.mark.parametrize(
    ("name", "column", "change", "noticed"),
    [
        ("figure1", "m_1_2", lambda value: value + 0.01, True),
        ("figure1", "m_1_2", lambda value: value + 1e-4, False),
        ("figure1", "time", lambda value: value * 1.001, True),
        ("claims", "verdict", lambda _: "fails", True),
        ("claims", "estimate", lambda value: value + 0.05, True),
        ("claims", "tolerance", lambda _: 1e9, True),
        ("exponents", "runs", lambda value: 2 * value, True),
        ("mixture_epochs", "y", lambda value: value + 0.01, True),
        ("mixture_epochs", "y", lambda value: value + 1e-4, False),
    ],
)
def test_a_changed_value_is_named(copy, name, column, change, noticed):
    table = pd.read_csv(copy / f"{name}.csv")
    table.loc[1, column] = change(table.loc[1, column])
    table.to_csv(copy / f"{name}.csv", index=False)
    found = list(differences(copy, FIGURES))
    assert len(found) == noticed
    assert all(f"{name}.csv: line 3" in each and f"{column}: committed" in each for each in found)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("claims.md", "| holds", "| fails"), ("figure1.txt", "N = 1000", "N = 1001")],
)
def test_changed_text_is_named(copy, name, old, new):
    text = (copy / name).read_text(encoding="utf-8")
    (copy / name).write_text(text.replace(old, new, 1), encoding="utf-8")
    (found,) = differences(copy, FIGURES)
    assert name in found


def test_missing_and_extra_files_are_named(copy):
    (copy / "figure2.pdf").rename(copy / "other.pdf")
    assert [each.split("/")[-1] for each in differences(copy, FIGURES)] == [
        "figure2.pdf: missing",
        "other.pdf: not made by the workflow",
    ]
