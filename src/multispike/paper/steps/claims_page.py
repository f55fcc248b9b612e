"""The reviewer's page: the main theorems, then the corrections, then the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from multispike.paper.claims.verdict import Verdict
from multispike.paper.steps.formats import as_markdown, as_tex, paragraph_columns, with_interval
from multispike.paper.steps.tallies import BEYOND, headline, is_ours, sentence, tally
from multispike.paper.steps.typeset import markdown_text, tex_text

_MODEL = (
    "Gradient flow looks for r hidden directions, the spikes, in M noisy samples of a tensor of "
    "order p in N dimensions."
)
# By how a row's statement starts: a title, and what is claimed, whatever the verdict.
_MAIN_RESULTS = {
    "Theorem 1.2": (
        "Theorem 1.2: is every spike found?",
        "The paper claims that with M ≫ N^(p−1) samples and large N, after a long enough time, "
        "each of the r estimators lies on a spike of its own, up to sign, in some order.",
    ),
    "Theorem 1.4": (
        "Theorem 1.4: does the start decide which estimator finds which spike?",
        "Score each pair of a spike and an estimator by their signal strengths and their overlap "
        "at the start. Take the best pair, strike out its spike and estimator, and repeat: that is "
        "the greedy selection. The paper claims that (a) its first pair is found with M = N^α "
        "samples for any α > p − 2, and (b) all its pairs with M ≫ N^(p−1).",
    ),
    "Theorem 1.6": (
        "Theorem 1.6: are the spikes found one at a time?",
        "The paper claims that with M ≫ N^(p−1) the pairs arrive in the greedy order, at times of "
        "order N^((p−2)/2), and that each removes its rivals for good.",
    ),
    BEYOND: (
        "Beyond the paper",
        "The paper attributes the gap between N^(p−2) samples for the first spike and N^(p−1) for "
        "all of them to its proof. These rows test what it does not prove. They are numerical "
        "evidence, not proof.",
    ),
}
_KEY = (
    "A check fails if its interval misses the prediction. It holds if the interval meets the "
    "prediction and reaches no further than the resolution beyond it, and its control, if it has "
    "one, is rejected. Otherwise it is inconclusive. Intervals hold for the whole table at once, "
    "with probability 99%. A value without one has no sampling error."
)
_CORRECTIONS = (
    "Each row tests a printed form beside our reading of it. Only a printed form that fails is an "
    "error."
)
_OURS = "These rows test this package and its own methods, and no statement of a paper."
_SMALL = r"\scriptsize\setlength{\tabcolsep}{3pt}"
_WIDTHS = {
    **{"Statement": 4, "Verdict": 4, "Measured": 9, "Prediction": 4, "Resolution": 3.5},
    **{"Estimate": 5, "Samples": 3, "Control": 6, "As printed": 8},
}


class Section(NamedTuple):
    level: int
    title: str
    words: str
    rows: pd.DataFrame


def _verdict(row: pd.Series) -> str:
    """With the reason, where the row's own interval does not show it."""
    if row.verdict == Verdict.INCONCLUSIVE and row.control == "missed":
        return "inconclusive: control missed"
    return str(row.verdict)


def _control(row: pd.Series) -> str:
    if row.control == "none":
        return "none"
    return f"{row.fault}: {row.control_estimate:.4g}, {row.control}"


def _printed(row: pd.Series) -> str:
    if not row.printed_form:
        return ""
    measured = f"predicts {row.printed_prediction}, gives {row.printed_estimate:.4g}"
    return f"{row.printed_form}: {measured}, {row.printed_verdict}"


def _links(row: pd.Series) -> str:
    names = row.figures.split()
    labels = [f" {index + 1}" * (len(names) > 1) for index in range(len(names))]
    pairs = [
        f"[figure{label}]({name}.png), [numbers{label}]({name}.csv)"
        for name, label in zip(names, labels, strict=True)
    ]
    code = f"[code](../src/multispike/paper/claims/{row.study.replace('.', '/')}.py)"
    return ", ".join([*pairs, code])


def _readable(rows: pd.DataFrame) -> pd.DataFrame:
    columns = {"Statement": rows.statement, "Verdict": rows.apply(_verdict, axis=1)}
    if rows.printed_form.any():
        columns["As printed"] = rows.apply(_printed, axis=1)
    return pd.DataFrame(
        columns
        | {
            "Measured": rows.quantity,
            "Prediction": rows.prediction,
            "Resolution": rows.resolution.map("{:.3g}".format),
            "Estimate": rows.apply(with_interval, axis=1),
            "Samples": rows.sample_size,
            "Control": rows.apply(_control, axis=1),
        }
    )


def _sections(claims: pd.DataFrame) -> Iterator[Section]:
    """Each row comes once, except that a main theorem's correction is under both headings."""
    ours = is_ours(claims)
    papers = claims[~ours]
    yield Section(2, "The main theorems", _MODEL, papers[:0])
    for start, (title, words) in _MAIN_RESULTS.items():
        rows = papers[papers.statement.str.startswith(start)]
        yield Section(3, title, f"{words} No row tests this." if rows.empty else words, rows)
    printed = papers.printed_form != ""
    yield Section(2, "Corrections", _CORRECTIONS, papers[printed])
    rest = papers[~printed & ~papers.statement.str.startswith(tuple(_MAIN_RESULTS))]
    mixtures = rest.study.str.startswith("mixtures.")
    yield Section(2, "The other statements on tensors", "", rest[~mixtures])
    yield Section(2, "The mixture proofs", "", rest[mixtures])
    yield Section(2, "Our own numerics", _OURS, claims[ours])


def _exceptions(claims: pd.DataFrame) -> Iterator[str]:
    for verdict in (Verdict.FAILS, Verdict.INCONCLUSIVE):
        for row in claims[claims.verdict == verdict].itertuples():
            yield f"- **{verdict.title()}:** {markdown_text(f'{row.statement}: {row.quantity}')}.\n"


def _markdown(section: Section) -> str:
    rows, words = section.rows, markdown_text(section.words)
    parts = [f"{'#' * section.level} {section.title}\n", words and f"{words}\n"]
    if len(rows):
        table = as_markdown(_readable(rows), rows.apply(_links, axis=1))
        parts += [f"**{sentence(tally(rows))}**\n", table]
    return "\n".join(filter(None, parts))


def _tex(section: Section) -> str:
    rows = section.rows
    text = (
        f"\\{'sub' * (section.level - 1)}section*{{{section.title}}}\n{tex_text(section.words)}\n"
    )
    if rows.empty:
        return text
    readable = _readable(rows)
    table = as_tex(readable, paragraph_columns([_WIDTHS[name] for name in readable]))
    return f"{text}{sentence(tally(rows))}\n\n{{{_SMALL}\n{table}}}\n"


def claims_pages(claims: pd.DataFrame) -> tuple[str, str]:
    """Markdown and TeX. Links are relative to figures/."""
    claims = claims.assign(**claims[["printed_form", "figures"]].astype(object).fillna(""))
    sections = list(_sections(claims))
    opening = ["# What holds\n", f"{headline(claims)}\n", "".join(_exceptions(claims))]
    key = f"## How to read a row\n\n{_KEY} [More](../docs/claims.md).\n"
    markdown = "\n".join([*filter(None, opening), *map(_markdown, sections), key])
    tex = "\n".join([tex_text(f"{headline(claims)} {_KEY}"), "", *map(_tex, sections)])
    return markdown, tex
