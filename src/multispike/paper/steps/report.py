"""Step: typeset the referee's report from the published tables and figures.

workflow/report/report.typ has the prose. It gets every number and verdict from `facts_of`, as JSON.
"""

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import typst
import yaml

from multispike.files.storage import replacing
from multispike.paper.claims.estimates import TABLE_ERROR_RATE
from multispike.paper.steps.catalogue import read_catalogue
from multispike.paper.steps.digests import key_of
from multispike.paper.steps.tallies import headline
from multispike.paper.steps.typst_markup import typst_text
from multispike.support.validation import real_number

_TEMPLATE = "report/report.typ"


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _table(path: Path) -> pd.DataFrame:
    """Text stays text, even "NA", and an empty cell is empty text."""
    return pd.read_csv(path, keep_default_na=False, dtype=str)


def _number(cell: str) -> str:
    """Three digits, and four for an exponent such as 2.006."""
    value = float(cell or "nan")
    return typst_text(f"{value:.{4 if 1 <= abs(value) < 10 else 3}g}")


def _measured(row: dict[str, str]) -> dict[str, str]:
    bounds = f"\\[{_number(row['low'])}, {_number(row['high'])}\\]"
    return {"estimate": _number(row["estimate"]), "interval": bounds * (row["low"] != row["high"])}


def _claim(row: dict[str, str]) -> dict[str, str]:
    worded = ("quantity", "prediction", "printed_form", "printed_prediction")
    label = row["statement"].removeprefix("Mixtures: ")
    return {
        **row,
        **_measured(row),
        **{name: typst_text(row[name]) for name in worded},
        "label": typst_text(label[0].upper() + label[1:]),
        "printed_estimate": _number(row["printed_estimate"]),
    }


def _statement(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value if key == "rows" else typst_text(value) for key, value in entry.items()}


def facts_of(folder: Path, workflow: Path) -> dict[str, Any]:
    """What the template may say. Prose and numbers are Typst markup, and keys are plain text."""
    claims = pd.read_csv(folder / "claims.csv")
    captions = {path.stem: _text(path) for path in sorted(folder.glob("figure?.txt"))} | {
        name: figure["caption"]
        for study in read_catalogue(workflow / "studies").values()
        for name, figure in study["figures"].items()
    }
    config = json.loads(_text(folder / "provenance.json"))["config"]
    statements = yaml.safe_load(_text(workflow / "statements.yaml"))
    return {
        "seed": str(config.get("seed", 0)),
        "effort": real_number("effort", config.get("effort", 1)),
        "confidence": f"{1 - TABLE_ERROR_RATE:.0%}",
        "headline": typst_text(headline(claims)),
        "claims": [_claim(row) for row in _table(folder / "claims.csv").to_dict("records")],
        "thresholds": [
            row | _measured(row) | {"dimensions": typst_text(row["dimensions"])}
            for row in _table(folder / "thresholds.csv").to_dict("records")
        ],
        "captions": {name: typst_text(text.strip()) for name, text in captions.items()},
        **{kind: [_statement(each) for each in statements[kind]] for kind in statements},
    }


def stamp_of(folder: Path, workflow: Path) -> str:
    """A digest of the template and of all that it may quote or show. The report carries it, so the
    artifact check can tell a stale report whichever release of Typst made it."""
    facts = facts_of(folder, workflow)
    plotted = {name: _text(folder / f"{name}.csv") for name in facts["captions"]}
    return key_of(_text(workflow / _TEMPLATE), facts, plotted)


def stale_report(folder: Path, workflow: Path) -> Iterator[str]:
    """A line, if the folder has a report that was made from other tables or other prose."""
    report = folder / "report.pdf"
    if report.exists() and stamp_of(folder, workflow).encode() not in report.read_bytes():
        yield f"{report}: was not typeset from these tables and workflow/{_TEMPLATE}"


def main(output: str, published: list[str], workflow: str) -> None:
    """`published` lists the tables and figures, and `workflow` is the folder with the prose."""
    folder = Path(published[0]).parent
    facts = facts_of(folder, Path(workflow)) | {"stamp": stamp_of(folder, Path(workflow))}
    with tempfile.TemporaryDirectory() as root, replacing(output) as partial:
        for picture in (path for path in published if path.endswith(".pdf")):
            shutil.copy(picture, root)
        try:
            document = typst.compile(
                shutil.copy(Path(workflow, _TEMPLATE), root),
                ignore_system_fonts=True,
                sys_inputs={"facts": json.dumps(facts)},
            )
        except typst.TypstError as error:
            raise ValueError(f"workflow/{_TEMPLATE}: {error.diagnostic}") from None
        partial.write_bytes(document)
