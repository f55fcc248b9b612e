"""Snakemake on a copy of the project, as a user runs it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from helpers import ROOT

import multispike as ms

EXPERIMENT = """\ufeffruns:
  one: {dimension: 3e1, order: 3, snrs: [3, 2], samples: 1_000, noise: stored, t_end: 9}
sweeps:
  many:
    dimension: 1e4
    order: 3
    snrs: [2, 1]
    samples: 100 N
    seeds: 3
""".replace("\n", "\r\n")
MINE = ("--configfile", "my files/mine.yaml")
KERNEL_CACHE = "src/multispike/kernels/__pycache__"
SNAKEMAKE = (sys.executable, "-m", "snakemake", "--cores", "2")


def snakemake(folder, *arguments, fails=False):
    """Run it with an interpreter that has a space in its path, as `./run` does in such a folder."""
    if not (link := folder.with_name(f"{folder.name} environment")).exists():
        link.symlink_to(sys.prefix)
    command = [link / os.path.relpath(sys.executable, sys.prefix), *SNAKEMAKE[1:], *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done.stdout + done.stderr


def planned(folder, *arguments):
    """How many jobs of each rule a run would start."""
    counts = re.findall(r"^(\w+) +(\d+)$", snakemake(folder, "--dry-run", *arguments), re.MULTILINE)
    return {rule: int(count) for rule, count in counts if rule not in ("all", "total")}


def edit(path, old, new):
    text = path.read_bytes().decode()
    assert old in text
    path.write_bytes(text.replace(old, new).encode())


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a project")
    for name in ("src", "workflow", "config", "profiles", "envs", "figures"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    # Every copy shares the checkout's compiled kernels, instead of compiling those that it lacks.
    (ROOT / KERNEL_CACHE).mkdir(exist_ok=True)
    shutil.rmtree(folder / KERNEL_CACHE, ignore_errors=True)
    (folder / KERNEL_CACHE).symlink_to(ROOT / KERNEL_CACHE)
    (folder / "my files").mkdir()
    (folder / MINE[1]).write_bytes(EXPERIMENT.encode())
    (folder / "my files/twice.yaml").write_bytes(f"{EXPERIMENT}sweeps:".encode())
    snakemake(folder, *MINE)
    return folder


@pytest.fixture
def project(built, tmp_path):
    return shutil.copytree(built, tmp_path / "a copy", symlinks=True)


def test_an_experiment_gets_its_own_folder_and_the_numbers_of_the_api(built):
    runs = pd.read_csv(built / "output/mine/many.runs.csv")
    expected = ms.ensemble(ms.Model(10**4, 3, (2, 1), 10**6), 3)
    assert runs.m_0_1.tolist() == pytest.approx(expected.m_0_1.tolist(), rel=1e-12)
    summary = pd.read_csv(built / "output/mine/many.csv").set_index("outcome")
    assert summary.estimate["all_found"] == pytest.approx(expected.all_found.mean())
    assert {path.name for path in built.glob("output/mine/one.*")} == {
        "one.csv",
        "one.npz",
        "one.pdf",
        "one.png",
    }
    assert all(
        path.read_bytes() == (built / "figures" / path.name).read_bytes()
        for path in ROOT.glob("figures/*")
    )
    assert planned(built, *MINE) == {}


def test_listed_seeds_methods_rules_and_limits_give_the_tables_of_the_api(project):
    settings = {
        "dimension": 40,
        "order": 3,
        "snrs": [2, 1],
        "samples": "10 N",
        "weights": [1, 1, 0.5],
        "spike_overlaps": [[1, 0.3], [0.3, 1]],
        "method": "langevin",
        "temperature": "40/M",
        "t_end": "0.01 M^(1/2)",
    }
    sweep = settings | {"method": ["gradient_flow", "langevin"], "seeds": [7, 8, 2]}
    model = {"dimension": 1e6, "order": 3, "snrs": [2, 1], "samples": 1e5}
    limit = {"draws": 20, "t_end": "M^(1/2)", "seed": 4}
    config = {"runs": {"a": settings}, "sweeps": {"b": sweep}, "limits": {"c": model | limit}}
    (project / "own.yaml").write_text(json.dumps(config))
    snakemake(project, "--configfile", "own.yaml")
    assert (project / "output/own/b.runs.csv").read_text() == ms.sweep(**sweep).to_csv(index=False)
    drawn = ms.critical_limit(ms.Model(**model), **limit)
    assert (project / "output/own/c.runs.csv").read_text() == drawn.to_csv(index=False)
    assert ms.load(project / "output/own/a.npz").correlations.shape == (601, 2, 3)


def test_a_fresh_clone_really_simulates(built):
    jobs = planned(built, "paper_figures")
    assert (jobs["sample_start"], jobs["flow"], jobs["run_figure"]) == (1, 2, 2)  # one seed
    assert planned(built)["study"] >= 19


@pytest.mark.parametrize(
    ("file", "old", "new", "jobs"),
    [
        (MINE[1], "t_end: 9", "t_end: 8", {"flow": 1}),
        (MINE[1], "100 N", "[100 N, N]", {"ensemble_block": 1, "sweep_figure": 1}),
        (
            "src/multispike/tensors/gpu.cu",
            "// ",
            "//  ",
            {"flow": 1, "ensemble_block": 1, "sweep_figure": 1},
        ),
    ],
)
def test_a_change_reruns_what_it_affects_and_nothing_else(project, file, old, new, jobs):
    """Each case also respells a number and edits unused code, which must rerun nothing, and
    restyles the run's figure, which must only redraw it."""
    edit(project / MINE[1], "1e4", "10000")
    edit(project / "src/multispike/mixtures/descent.py", "import", "import ")
    edit(project / "src/multispike/plots/correlations.py", "Early", "First")
    edit(project / file, old, new)
    assert planned(project, *MINE) == jobs | {"run_figure": 1}


def test_a_killed_run_resumes_and_adds_only_the_new_seeds(project):
    edit(project / MINE[1], "seeds: 3", "seeds: 7\r\n    block: 2")
    process = subprocess.Popen(
        [*SNAKEMAKE, *MINE], cwd=project, stderr=subprocess.DEVNULL, start_new_session=True
    )
    while process.poll() is None and len(list(project.glob("results/ensembles/*/*.npz"))) < 2:
        time.sleep(0.02)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    (first,) = project.glob("results/ensembles/*/0-3.npz")
    written = first.stat().st_mtime_ns
    assert "--unlock" in snakemake(project, *MINE, fails=True)
    snakemake(project, "--unlock")
    snakemake(project, *MINE)
    assert sorted(path.stem for path in first.parent.glob("*.npz")) == ["0-3", "3-5", "5-7"]
    assert first.stat().st_mtime_ns == written
    runs = pd.read_csv(project / "output/mine/many.runs.csv")
    assert runs.risk.tolist() == pytest.approx(
        ms.ensemble(ms.Model(10**4, 3, (2, 1), 10**6), 7).risk.tolist(), rel=1e-12
    )


def test_check_passes_on_what_was_built(built):
    assert "tables agree" in snakemake(built, "check", *MINE)


def test_check_names_an_altered_number_and_an_altered_drift(project):
    edit(project / "output/mine/many.csv", "10000,", "20000,")
    edit(
        project / "src/multispike/model/spiked.py",
        "self.order * np.outer",
        "1.05 * self.order * np.outer",
    )
    output = snakemake(project, "check", *MINE, fails=True)
    assert re.search(r"many.csv: line 2.*committed 20000, rebuilt 10000", output)
    assert re.search(r"one.csv: line \d+.*m_\d_\d: committed", output)


def test_an_untested_snakemake_is_refused(project):
    edit(project / "workflow/rules/internals.smk", 'RELEASES = ("', 'RELEASES = ("1')
    assert "needs Snakemake 19." in snakemake(project, *MINE, fails=True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--config", "sed=1"), "did you mean 'seed'"),
        ((*MINE, "--config", "output=figures"), "the paper's"),
        (("--configfile", "my files/twice.yaml"), "sweeps is already on line 3"),
    ],
)
def test_a_bad_configuration_stops_before_any_work(built, arguments, message):
    output = snakemake(built, *arguments, fails=True)
    assert message in output
    assert "Traceback" not in output


def test_a_file_of_the_users_is_never_replaced(project):
    (project / "my files/one.npz").write_text("mine")
    output = snakemake(project, *MINE, "--config", "output=my files", fails=True)
    assert "changed since: my files/one.npz. Move them" in output
    assert (project / "my files/one.npz").read_text() == "mine"


def test_on_a_cluster_check_is_an_ordinary_job(built):
    plan = snakemake(built, "check", "--dry-run", "--workflow-profile=profiles/slurm", "-c1000")
    assert re.search(r"^rule check:.*threads: 16$", plan, re.MULTILINE | re.DOTALL)


def test_a_submitted_block_uses_the_cpus_that_it_reserved(project, monkeypatch):
    edit(project / MINE[1], "100 N", "[100 N, N]")
    (block,) = project.glob("results/ensembles/*/0-3.npz")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "2")
    snakemake(project, str(block.relative_to(project)), "--force", "--mode", "remote", *MINE)
    (log,) = project.glob("results/logs/ensembles/*/0-3.log")
    assert "on 2 threads" in log.read_text()
    assert log.stat().st_mtime > (project / MINE[1]).stat().st_mtime


@pytest.mark.skipif("MULTISPIKE_SLURM" not in os.environ, reason="opt in with .ci/slurm")
def test_the_slurm_profile_gives_the_same_numbers(project):
    local = (project / "output/mine/many.runs.csv").read_text()
    shutil.rmtree(project / "results")
    quick = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "2"]
    quick += ["--seconds-between-status-checks", "2"]
    output = snakemake(project, "--workflow-profile", "profiles/slurm", *quick, *MINE)
    assert output.count("submitted with SLURM jobid") == 5
    assert "on 2 threads" in next(project.glob("results/logs/ensembles/*/*.log")).read_text()
    assert (project / "output/mine/many.runs.csv").read_text() == local
