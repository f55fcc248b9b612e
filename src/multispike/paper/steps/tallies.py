"""Who each row of the claims table is about, and the counts of verdicts."""

import pandas as pd

from multispike.paper.claims.verdict import Verdict

# Studies that test this package, and no statement of a paper. Other rows say so one by one.
_OWN_STUDIES = ("lazy.", "asymptotic.")
BEYOND = "Beyond"
_WORDS = {
    Verdict.HOLDS: ("holds", "hold"),
    Verdict.HOLDS_AS_CORRECTED: ("holds as corrected", "hold as corrected"),
    Verdict.INCONCLUSIVE: ("is inconclusive", "are inconclusive"),
    Verdict.FAILS: ("fails", "fail"),
}


def is_ours(claims: pd.DataFrame) -> pd.Series:
    return claims.ours | claims.study.str.startswith(_OWN_STUDIES)


def tally(claims: pd.DataFrame, subject: str = "") -> str:
    """Such as "of 3 checks, 2 hold and 1 fails"."""
    counts = claims.verdict.value_counts()
    *first, last = [
        f"{counts[verdict]} {words[int(counts[verdict] > 1)]}"
        for verdict, words in _WORDS.items()
        if verdict in counts
    ] or ["none"]
    listed = f"{', '.join(first)} and {last}" if first else last
    return f"of {len(claims)} check{'s' * (len(claims) != 1)}{subject}, {listed}"


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def headline(claims: pd.DataFrame) -> str:
    """Two sentences with every count. What goes beyond a paper is not counted as the paper's."""
    ours = is_ours(claims)
    beyond = claims.statement.str.startswith(BEYOND) & ~ours
    groups = {
        " of the papers' statements": claims[~ours & ~beyond],
        " beyond the papers": claims[beyond],
        " of our own numerics": claims[ours],
    }
    tallies = "; ".join(tally(rows, subject) for subject, rows in groups.items() if len(rows))
    controlled = claims.control[claims.control != "none"]
    return (
        f"{sentence(tallies)} Of all {len(claims)}, {len(controlled)} have a control with a "
        f"planted fault, and {(controlled == 'rejected').sum()} of those controls are rejected."
    )
