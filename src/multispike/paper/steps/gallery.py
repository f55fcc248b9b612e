"""Step: one page with every figure and caption, and a record of what made them."""

import json
from pathlib import Path
from typing import Any

from multispike.files import storage
from multispike.paper.steps.catalogue import QUESTIONS

_RUN_TITLES = {
    "figure1": "Figure 1: the spikes are found one after another",
    "figure2": "Figure 2: a weak spike is lost in the noise",
}
_OPENING = (
    "# Figures\n\nThe workflow writes every file in this folder. Start with "
    "[the report](report.pdf). [claims.md](claims.md) says what holds, "
    "[exponents.md](exponents.md) has the sample complexity of the flow, and "
    "[thresholds.md](thresholds.md) that of five methods. Error bars are those of the claims "
    "table, about four standard errors, unless a caption says otherwise.\n"
)


def _entry(name: str, figure: dict[str, Any]) -> str:
    title = figure["title"]
    return (
        f"### {title}\n\n![{title}]({name}.png)\n\n{figure['caption'].strip()} "
        f"([PDF]({name}.pdf), [numbers]({name}.csv))\n"
    )


def gallery_page(figures: dict[str, dict[str, Any]]) -> str:
    """Each figure under the question that it answers."""
    entries: dict[str, list[str]] = {question: [] for question in QUESTIONS}
    for name, figure in figures.items():
        entries[figure["question"]].append(_entry(name, figure))
    sections = [
        f"## {question}\n\n" + "\n".join(each) for question, each in entries.items() if each
    ]
    return "\n".join([_OPENING, *sections])


def main(
    page: str,
    record: str,
    written: list[str],
    raw: list[str],
    figures: dict[str, dict[str, Any]],
    config: dict[str, Any],
) -> None:
    runs = {
        path.stem: {
            "title": _RUN_TITLES[path.stem],
            "question": QUESTIONS[0],
            "caption": path.read_text(encoding="utf-8"),
        }
        for path in map(Path, written)
    }
    storage.write_text(page, gallery_page(runs | figures))
    devices, software = set(), []
    for _, fields in map(storage.read, raw):
        devices |= {fields.get("device", "cpu"), *map(str, fields.get("runs.device", []))}
        software += [fields["provenance"]] * (fields["provenance"] not in software)
    facts = {"config": config, "devices": sorted(devices), "software": software}
    storage.write_text(record, json.dumps(facts, indent=1) + "\n")
