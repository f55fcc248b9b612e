"""The one command for whoever has a card, at toy sizes on the emulated one."""

import os
import subprocess
import sys

from helpers import ROOT


def page_of(path, *arguments, tests):
    """The exit status and the page. Without a history, the release need not be compiled."""
    command = [sys.executable, "-m", "benchmarks.card", "--emulated", "--out", path, *arguments]
    environment = os.environ | {"PYTEST_ADDOPTS": tests, "GIT_DIR": str(path.parent)}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert path.exists(), done.stderr
    return done.returncode, path.read_text(encoding="utf-8")


def test_it_names_the_card_that_works_and_has_every_table(cluster, tmp_path):
    cluster({"broken": True}, {"exclusive": True})
    status, page = page_of(tmp_path / "card.md", tests="tests/tensors/test_device.py -k recovers")
    assert status == 0, page
    assert page.startswith("## Emulated card 1\n\nCommit unknown")
    assert "GPU tests: 1 passed" in page
    assert page.count("\n### ") == 5


def test_it_times_nothing_if_the_tests_fail(cluster, tmp_path):
    status, page = page_of(tmp_path / "card.md", tests="--no-such-option")
    assert status == 1
    assert page.count("\n### ") == page.count("The tests FAILED") == 1
