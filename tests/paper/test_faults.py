"""The command that plants engine faults. Its whole run is too long for a test."""

import re

import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from helpers import ROOT

from multispike.paper import faults
from multispike.paper.steps.catalogue import read_catalogue

FAULTS = {fault.name: fault for fault in faults.read_faults(ROOT / faults.FAULTS)}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_still_applies_and_names_studies_that_stand_alone(name):
    fault, studies = FAULTS[name], read_catalogue(ROOT / faults.STUDIES)
    compile(fault.planted(faults.PACKAGE), fault.file, "exec")
    assert fault.new != fault.old
    assert not any("sweep" in studies[study] for study in fault.studies)


def test_the_published_list_has_a_failing_row_for_every_fault():
    _, *sections = re.split("^## ", (ROOT / faults.PAGE).read_text(encoding="utf-8"), flags=re.M)
    assert [section.split()[0] for section in sections] == list(FAULTS)
    assert all("| fails" in section for section in sections)


def test_only_a_row_that_held_can_flip():
    def table(*verdicts):
        return pd.DataFrame(
            {"study": "s", "statement": "t", "quantity": [*"abcde"], "verdict": verdicts}
        )

    sound = table("holds", "holds as corrected", "holds", "fails", "inconclusive")
    faulty = table("fails", "inconclusive", "holds", "fails", "fails")
    assert faults.flipped(sound, faulty).quantity.tolist() == ["a", "b"]


@pytest.fixture
def plant(tmp_path, monkeypatch):
    """Runs the command in a checkout that has the given faults."""
    for folder in (faults.FAULTS.parent, faults.CONFIG.parent, faults.PAGE.parent):
        (tmp_path / folder).mkdir()
    (tmp_path / faults.CONFIG).write_text("seed: 1")
    monkeypatch.setattr(faults, "STUDIES", ROOT / faults.STUDIES)
    monkeypatch.chdir(tmp_path)

    def run(*changes, names=()):
        base = FAULTS["lazy-gradients-too-long"].model_dump() | {"studies": ["lazy.limits"]}
        faults.FAULTS.write_text(yaml.safe_dump([base | change for change in changes]))
        return CliRunner().invoke(faults.main, names)

    return run


def test_a_fault_is_noticed_in_the_copy_and_a_harmless_one_is_an_error(plant):
    fault = FAULTS["lazy-gradients-too-long"]
    before = (faults.PACKAGE / fault.file).read_bytes()
    result = plant({}, {"name": "harmless", "new": f"1 * {fault.old}"})
    assert f"{fault.name} flips 3 of 3" in result.output
    assert "no row fails with harmless:" in result.output
    assert not faults.PAGE.exists()
    assert (faults.PACKAGE / fault.file).read_bytes() == before


def test_a_stale_fault_and_an_unknown_name_are_refused_before_any_study(plant):
    assert "has its old text 0 times" in plant({"old": "no such text"}).output
    assert "typo is not one of lazy-gradients" in plant({}, names=["typo"]).output
