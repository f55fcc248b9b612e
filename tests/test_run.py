"""`./run`, on a copy whose Python is a stand-in that keeps a list of packages instead of any."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import ROOT

PYTHON = """#!/bin/sh
here=$(dirname "$0")
case "$*" in
  *realpath*) echo "$0" ;;
  -c*) exec "$REAL" "$@" ;;
  "-m venv"*)
    echo "$0" >> builds
    sleep 0.2
    mkdir -p "$3/bin" "$3/lib/python3/site-packages" && cp "$0" "$3/bin/python" ;;
  *--require-hashes*) [ -z "${OFFLINE:-}" ] ;;
  *freeze*) cat "$6/added" 2> /dev/null || true ;;
  *"--no-deps -r"*) cp "$8" "$here/../lib/python3/site-packages/added" ;;
esac
"""
ADDED = ".venv/lib/python3/site-packages/added"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "a project"
    shutil.copytree(ROOT / "envs", folder / "envs")
    for name in ("run", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    for name in ("first", "second"):
        (folder / name).write_text(PYTHON)
        (folder / name).chmod(0o755)
    return folder


def run(project, *command, python="first", **variables):
    variables |= {"PYTHON": python and str(project / python), "REAL": sys.executable}
    return subprocess.run(
        ["./run", *command], cwd=project, env=os.environ | variables, capture_output=True, text=True
    )


def builds(project):
    return [line.rpartition("/")[2] for line in (project / "builds").read_text().splitlines()]


def test_first_calls_at_once_share_one_build(project):
    with ThreadPoolExecutor(3) as pool:
        calls = list(pool.map(lambda _: run(project, "test", "-x", ".venv/bin/python"), range(3)))
    assert [call.returncode for call in calls] == [0] * 3
    assert builds(project) == ["first"]


def test_another_python_rebuilds_with_the_users_packages_and_is_remembered(project):
    run(project, "sh", "-c", f"echo cupy==14 > {ADDED}")
    assert run(project, "true", python="second", OFFLINE="1").returncode
    for python in ("first", "second", ""):
        assert run(project, "cat", ADDED, python=python).stdout == "cupy==14\n"
    assert builds(project) == ["first", "second", "second"]


def test_a_notebooks_variables_stay_outside(project):
    show = ("sh", "-c", 'echo "$PYTHONPATH,$MPLBACKEND"')
    notebook = {"PYTHONPATH": "old", "MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    assert run(project, *show, **notebook).stdout == ",\n"
    assert run(project, *show, MPLBACKEND="TkAgg").stdout == ",TkAgg\n"
