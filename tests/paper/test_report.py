"""The report says what the tables say, and the artifact check notices when it does not."""

import json
import re
import shutil

import pandas as pd
import pytest
import typst
from helpers import ROOT
from hypothesis import example, given
from hypothesis import strategies as st

from multispike.paper.steps import report
from multispike.paper.steps.typst_markup import typst_text

WORKFLOW = ROOT / "workflow"
WITHHELD = "This build draws no conclusion here."


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "figures", tmp_path / 'my "#figures"')


def typeset(folder):
    published = [str(path) for path in folder.iterdir() if path.name != "report.pdf"]
    report.main(str(folder / "report.pdf"), published, str(WORKFLOW))


def words(source, element, **inputs):
    """All the text within the elements of one kind."""
    found = typst.query(source, element, ignore_system_fonts=True, sys_inputs=inputs)
    texts = re.findall(r'"text": ?("(?:[^"\\]|\\.)*")', found)
    return "".join(map(json.loads, texts)).replace("\u2060", "").replace("\u00a0", " ")


def said(folder, element):
    facts = json.dumps(report.facts_of(folder, WORKFLOW) | {"stamp": ""})
    return words(shutil.copy(WORKFLOW / "report/report.typ", folder), element, facts=facts)


def alter(folder, start, **values):
    claims = pd.read_csv(folder / "claims.csv")
    first = claims.index[claims.statement.str.startswith(start)][0]
    claims.loc[first, list(values)] = list(values.values())
    claims.to_csv(folder / "claims.csv", index=False)


def test_the_committed_report_is_current_and_short():
    assert list(report.stale_report(ROOT / "figures", WORKFLOW)) == []
    pages = re.findall(rb"/Type ?/Page\b", (ROOT / "figures/report.pdf").read_bytes())
    assert 6 <= len(pages) <= 8


def test_a_failed_row_is_shown_and_silences_the_conclusions_that_rest_on_it(folder):
    before = said(folder, "emph").count(WITHHELD)
    alter(folder, "Theorem 1.2", verdict="fails", estimate=0.31416)
    assert said(folder, "emph").count(WITHHELD) == before + 2  # the theorem's, and the summary's
    assert re.search(r"0\.314.{0,30}fails", said(folder, "table"))


def test_a_missing_row_stops_the_build(folder):
    claims = pd.read_csv(folder / "claims.csv")
    claims[~claims.statement.str.startswith("Theorem 1.4(a)")].to_csv(folder / "claims.csv")
    with pytest.raises(ValueError, match=r'no row that starts with "Theorem 1\.4\(a\)"'):
        typeset(folder)


@pytest.mark.parametrize("name", ["claims.csv", "threshold_map.csv", "figure1.txt"])
def test_a_report_from_other_numbers_is_stale(folder, name):
    typeset(folder)
    assert list(report.stale_report(folder, WORKFLOW)) == []
    text = (folder / name).read_text("utf-8")
    (folder / name).write_text(text.replace("1", "2"), "utf-8")
    assert len(list(report.stale_report(folder, WORKFLOW))) == 1


def shown(text):
    source = f'#metadata(eval({json.dumps(typst_text(text), ensure_ascii=False)}, mode: "markup"))'
    return words(source.encode(), "metadata")


@given(st.text("#$[]()<>@=+/\\`'\";:.,{} ", max_size=12))
@example('#panic("code") // $ @label \\ ] <b>')
def test_markup_in_a_table_stays_text(text):
    assert shown(text) == text
    inner = re.sub(r"[()\s]", "", text)
    assert shown(f"10^({inner}2)") == f"10{inner}2"


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("λᵢ²", "$λ _(i) ^(2)$"),
        ("X̂_T", r"$accent(X, \u{302}) _(T)$"),
        ("-2e-05", r'#"−2×10";$""^(\u{2212} 5)$'),
        ("(b) a t_end", '#"(b) a ";$t$#"_end";'),
    ],
)
def test_formulas_are_set_as_such(text, markup):
    assert typst_text(text).replace("\u2060", "") == markup
