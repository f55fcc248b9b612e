"""Every example in the manual runs."""

import re
import shlex

import pytest
from click.testing import CliRunner
from helpers import ROOT

from multispike.cli import main
from multispike.paper.steps.config import parse_config
from multispike.paper.steps.config_file import read_config

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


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
