"""How a study is dealt into jobs changes none of its numbers."""

from pathlib import Path

import pandas as pd
from helpers import ROOT

from multispike.files.tables import load_tables
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.lazy import law
from multispike.paper.steps.config import parse_config
from multispike.paper.steps.config_file import read_config
from multispike.paper.steps.entries import Step
from multispike.paper.steps.plan import Plan

# This study has trials that are fixed by seeds, and others that draw from one generator.
NAME, SEED, EFFORT = "lazy.law", 5, 2**-7


def plan_of(effort=EFFORT, **entry):
    settings = read_config(ROOT / "config/smoke.yaml") | {"seed": SEED, "effort": effort}
    return Plan(parse_config(settings), {NAME: entry})


def job_of(plan, path):
    return plan.jobs[Path(path).stem]


def parts_of(plan):
    return job_of(plan, plan.studies[NAME]).inputs["parts"]


def test_a_study_in_parts_equals_the_whole(tmp_path, monkeypatch):
    def run(step, path):
        job = job_of(plan, path)
        step.run(job.inputs, {"output": path}, job.settings)

    monkeypatch.chdir(tmp_path)
    # The tables have twelve trials or six, so some parts get two and one gets none.
    plan, whole = plan_of(parts=7 / EFFORT), law.study(Lab(NAME, SEED, EFFORT))
    for path in parts_of(plan):
        run(Step.STUDY_PART, path)
    monkeypatch.delattr(law, "simulate")  # the last job only judges
    run(Step.STUDY, plan.studies[NAME])
    saved = load_tables(plan.studies[NAME])
    claims = pd.DataFrame(check.row() | {"study": NAME} for check in whole.checks)
    pd.testing.assert_frame_equal(saved["claims"], claims, check_exact=True)
    pd.testing.assert_frame_equal(saved["lazy_law"], whole.figures["lazy_law"], check_exact=True)


def test_parts_keep_their_length_as_the_effort_grows():
    for effort, count, seconds in ((0.1, 1, 6), (1, 3, 20), (4, 12, 20)):
        plan = plan_of(effort, parts=3, seconds=60)
        assert [job_of(plan, path).seconds for path in parts_of(plan)] == [seconds] * count
    assert parts_of(plan_of(4, seconds=60)) == []


def test_a_new_estimate_of_the_time_reruns_nothing():
    assert plan_of(parts=3, seconds=60).studies == plan_of(parts=3, seconds=9).studies
