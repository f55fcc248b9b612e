"""Every example in the manual runs."""

import inspect
import re
import shlex

import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import ROOT

import multispike as ms
from multispike.cli import main
from multispike.paper.steps.config import parse_config
from multispike.paper.steps.config_file import read_config
from multispike.paper.steps.pages import headline
from multispike.simulation.grid import MODEL_KEYS
from multispike.simulation.options import DECLARED

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_readme_says_what_the_claims_table_says():
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    assert headline(pd.read_csv(ROOT / "figures/claims.csv")) in readme


def test_the_readme_repeats_only_speeds_that_the_manual_has_measured():
    readme, *pages = (
        (ROOT / name).read_text(encoding="utf-8")
        for name in ("README.md", "docs/performance.md", "docs/fitting.md", "docs/langevin.md")
    )
    figure = r"(?<![\d.])\d[\d.]*(?:×| [mµ]?s\b)"
    quoted = set(re.findall(figure, readme.split("## Speed and limits")[1]))
    assert quoted
    assert quoted - set(re.findall(figure, "".join(pages))) == set()


def test_the_manual_lists_every_option_and_public_name():
    api, keys = (
        (ROOT / name).read_text(encoding="utf-8") for name in ("docs/api.md", "config/README.md")
    )
    keywords = {*DECLARED, *inspect.signature(ms.prepare).parameters} - {"options"}
    assert [name for name in keywords if f"`{name}`" not in api] == []
    assert [name for name in (*DECLARED, *MODEL_KEYS) if f"`{name}`" not in keys] == []
    assert [name for name in ms.__all__ if f"ms.{name}" not in api] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if language == "python":
            exec(code, names)
        if language == "yaml":
            (tmp_path / "example.yaml").write_text(code, encoding="utf-8")
            parse_config(read_config(tmp_path / "example.yaml"))
        for line in re.findall(r"^(?:\./run )?multispike (.*)", code, re.MULTILINE):
            result = CliRunner().invoke(main, shlex.split(line, comments=True))
            assert result.exit_code == 0, result.output
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target
