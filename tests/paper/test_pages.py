"""The reviewer's page says what the table says, whatever the verdicts."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from helpers import ROOT

from multispike.files.tables import save_tables
from multispike.paper.claims.estimates import MOST_INTERVALS, Estimate
from multispike.paper.claims.verdict import Check, Printed, near
from multispike.paper.steps import table
from multispike.paper.steps.catalogue import QUESTIONS, read_catalogue
from multispike.paper.steps.gallery import gallery_page
from multispike.paper.steps.pages import headline
from multispike.paper.steps.typeset import markdown_text, tex_text

ONE = near(1, resolution=0.25)
RIGHT, VAGUE, WRONG = Estimate(1, 0.9, 1.1, 9), Estimate(1, 0, 2, 9), Estimate(2, 1.9, 2.1, 9)
FIGURES = {"tensor.a": ["first", "second"], "mixtures.b": ["third"], "lazy.c": []}


def row(study, statement, estimate=RIGHT, control=None, **more):
    check = Check(
        statement=statement,
        quantity="‖π̄‖ at M = N^(p−2±¼) & 5% of λᵢ²",
        prediction=ONE,
        estimate=estimate,
        fault="planted" if control else "",
        control=control,
        **more,
    )
    return check.row() | {"study": study}


def publish(folder, rows):
    save_tables(folder / "study.npz", {"claims": pd.DataFrame(rows)})
    table.main(str(folder / "claims.csv"), [str(folder / "study.npz")], "claims", FIGURES)
    return folder


@pytest.fixture
def folder(tmp_path):
    rows = [
        row("tensor.a", "Lemma 1", control=VAGUE),
        row("tensor.a", "Lemma 2", printed=Printed("a slip", ONE, WRONG)),
        row("tensor.a", "Theorem 1.2", control=WRONG),
        row("tensor.a", "Theorem 1.2 at p = 3", WRONG),
        row("tensor.a", "Theorem 1.4(b)", printed=Printed("unclear", ONE, VAGUE)),
        row("tensor.a", "Beyond Theorem 1.6"),
        row("mixtures.b", "Mixtures: theirs"),
        row("mixtures.b", "Mixtures: mine", ours=True),
        row("lazy.c", "Lazy noise", control=WRONG),
    ]
    return publish(tmp_path, rows)


def sections(folder):
    parts = re.split(r"^#+ (.*)\n", (folder / "claims.md").read_text("utf-8"), flags=re.MULTILINE)
    titles = [title.partition(":")[0] for title in parts[1::2]]
    return dict(zip(titles, parts[2::2], strict=True))


def test_the_headline_counts_each_kind_of_row_apart(folder):
    assert headline(pd.read_csv(folder / "claims.csv")) == (
        "Of 6 checks of the papers' statements, 2 hold, 1 holds as corrected, 2 are inconclusive "
        "and 1 fails; of 1 check beyond the papers, 1 holds; of 2 checks of our own numerics, "
        "2 hold. Of all 9, 3 have a control with a planted fault, and 2 of those controls are "
        "rejected."
    )


def test_theorems_come_first_then_corrections_then_the_rest(folder):
    statements = re.findall(r"^\| ?(.*?) ?\|", "".join(sections(folder).values()), re.MULTILINE)
    assert [each.strip() for each in statements if not each.startswith(("Statement", "-"))] == [
        *("Theorem 1.2", "Theorem 1.2 at p = 3", "Theorem 1.4(b)", "Beyond Theorem 1.6"),
        *("Lemma 2", "Theorem 1.4(b)"),
        *("Lemma 1", "Mixtures: theirs", "Mixtures: mine", "Lazy noise"),
    ]
    assert "Mixtures: mine" in sections(folder)["Our own numerics"]


def test_what_does_not_hold_is_said_plainly(folder):
    page = sections(folder)
    assert "**Fails:** Theorem 1.2 at p = 3" in page["What holds"]
    assert "Of 2 checks, 1 holds and 1 fails." in page["Theorem 1.2"]
    assert "unclear: predicts = 1, gives 1, inconclusive" in page["Theorem 1.4"]
    assert "No row tests this." in page["Theorem 1.6"]
    assert "inconclusive: control missed" in page["The other statements on tensors"]


def test_a_row_shows_its_resolution_and_links(folder):
    (line,) = re.findall(r".*theirs.*", sections(folder)["The mixture proofs"])
    assert "0.25" in [cell.strip() for cell in line.split("|")]
    assert re.findall(r"\]\((.*?)\)", line) == [
        "third.png",
        "third.csv",
        "../src/multispike/paper/claims/mixtures/b.py",
    ]


def test_the_committed_page_links_to_every_figure_and_to_nothing_else():
    page = (ROOT / "figures/claims.md").read_text("utf-8")
    targets = set(re.findall(r"(?<!\\)\]\((.*?)\)", page))
    studies = read_catalogue(ROOT / "workflow/studies").values()
    assert {f"{name}.png" for each in studies for name in each["figures"]} <= targets
    assert [each for each in targets if not (ROOT / "figures" / each).exists()] == []


def test_the_gallery_has_each_figure_under_its_question():
    figures = {
        name: {"title": f"About {name}", "question": QUESTIONS[index], "caption": "Words."}
        for name, index in (("a", 2), ("b", 0), ("c", 2))
    }
    headings = re.findall(r"^##+ (.*)", gallery_page(figures), re.MULTILINE)
    assert headings == [QUESTIONS[0], "About b", QUESTIONS[2], "About a", "About c"]


@pytest.mark.parametrize(
    ("old", "new", "message"), [("  title:", "  name:", "has no title"), ("?", "!", "question of")]
)
def test_a_figure_needs_a_title_and_a_known_question(tmp_path, old, new, message):
    file = shutil.copytree(ROOT / "workflow/studies", tmp_path / "studies") / "lazy.yaml"
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(ValueError, match=message):
        read_catalogue(file.parent)


def test_only_intervals_that_exist_count_against_the_error_rate(tmp_path):
    rows = [row("lazy.c", "Lazy noise")] * (MOST_INTERVALS - 1)
    publish(tmp_path, [*rows, rows[0]])
    with pytest.raises(ValueError, match="raise MOST_INTERVALS"):
        publish(tmp_path, [*rows, row("lazy.c", "Lazy noise", control=WRONG)])


@pytest.mark.parametrize(
    ("text", "markdown", "tex"),
    [
        ("N^((p−2)/2)x", "N<sup>(p−2)/2</sup>x", r"N\textsuperscript{(p$-$2)/2}x"),
        ("N^1.5.", "N<sup>1.5</sup>.", r"N\textsuperscript{1.5}."),
        ("v^⊗p,", "v<sup>⊗p</sup>,", r"v\textsuperscript{$\otimes$p},"),
        ("2^(r^2)", "2<sup>r<sup>2</sup></sup>", r"2\textsuperscript{r\textsuperscript{2}}"),
        ("10⁻²⁰ π̂", "10⁻²⁰ π̂", r"10${}^{-20}$ $\hat{\pi}$"),
        ("a ^ b^(", "a ^ b^(", r"a \^{} b\^{}("),
    ],
)
def test_exponents_are_raised(text, markdown, tex):
    assert (markdown_text(text), tex_text(text)) == (markdown, tex)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
def test_the_tex_compiles(folder):
    files = [folder / "claims.tex", *ROOT.glob("figures/*.tex")]
    body = "\n".join(file.read_text("utf-8") for file in files)
    preamble = r"\documentclass{article}\usepackage{longtable,booktabs}\begin{document}"
    (folder / "all.tex").write_text(f"{preamble}\n{body}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout[-2000:]
