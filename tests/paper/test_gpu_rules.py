"""The workflow's jobs on emulated cards."""

import subprocess
import sys

import pandas as pd
from helpers import ROOT

import multispike as ms
from multispike.paper.steps.cards import own_card
from multispike.tensors.device import empty_form

MODEL = "dimension: 106, order: 3, snrs: [2, 1], samples: 400, noise: stored, t_end: 0.5"
EXPERIMENT = f"runs:\n  one: {{{MODEL}}}\nsweeps:\n  many: {{{MODEL}, seeds: 4, block: 2}}\n"


def card():
    return empty_form(120, 3, "auto", 1, given=False)[1][-1]


def test_jobs_at_once_get_a_card_each_or_else_one_that_serves(cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cluster({}, {"gigabytes": 1e-4}, {}, {})
    with own_card():
        assert card() == "0"
        with own_card():
            assert card() == "3"
            with own_card():
                assert card() == "2"
    with own_card():
        assert card() == "0"


def test_two_cards_serve_two_jobs_even_on_two_cores(cluster, tmp_path):
    cluster({"exclusive": True}, {"exclusive": True})
    (tmp_path / "mine.yaml").write_text(EXPERIMENT)
    command = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile", "--cores", "2"]
    command += ["--resources", "gpu=2", "--configfile", "mine.yaml"]
    command += ["--until", "flow", "ensemble_block"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    blocks = [ms.load(each)["runs"] for each in tmp_path.glob("results/ensembles/*/*.npz")]
    (run,) = map(ms.load, tmp_path.glob("results/runs/*/run.npz"))
    table = pd.concat(blocks).sort_values("seed")
    assert {run.device, *table.device} == {"Emulated card 0", "Emulated card 1"}
    expected = ms.ensemble(run.model, 4, noise="stored", t_end=0.5, device="cpu")
    assert abs(table.m_0_0.to_numpy() - expected.m_0_0).max() < 1e-4
