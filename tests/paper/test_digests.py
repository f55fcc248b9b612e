"""A raw result's key follows every way of importing code, and the libraries' versions."""

import shutil

import pytest
from helpers import ROOT, run_python

from multispike.paper.steps import digests

PRINT = "from multispike.paper.steps.digests import code_digest; print(code_digest('probe'))"


@pytest.mark.parametrize(
    "line",
    [
        "from .leaf import VALUE",
        "from . import leaf",
        "import multispike.leaf",
        "import multispike as ms",
        "def late():\n    from multispike.leaf import VALUE",
    ],
)
def test_an_edit_behind_any_import_changes_the_digest(tmp_path, line):
    package = shutil.copytree(
        ROOT / "src/multispike", tmp_path / "multispike", ignore=lambda *_: ["__pycache__"]
    )
    (package / "probe.py").write_text(line)
    printed = set()
    for value in (1, 2):
        (package / "leaf.py").write_text(f"VALUE = {value}")
        printed.add(run_python(PRINT, cwd=tmp_path).stdout)
    assert len(printed) == 2


def test_a_new_library_changes_the_digest_of_the_steps_that_use_it(monkeypatch):
    def keys():
        return [
            digests.code_digest.__wrapped__(f"paper.steps.{step}") for step in ("block", "table")
        ]

    before, installed = keys(), digests._version
    monkeypatch.setattr(digests, "_version", lambda name: installed(name) + "1" * (name == "numba"))
    after = keys()
    assert before[0] != after[0]
    assert before[1] == after[1]
