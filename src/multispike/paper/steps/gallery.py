"""Step: one page with every figure and caption, and a record of what made them."""

import json
from pathlib import Path
from typing import Any

from multispike.files import storage


def main(
    page: str,
    record: str,
    written: list[str],
    raw: list[str],
    captions: dict[str, str],
    config: dict[str, Any],
) -> None:
    captions = {
        Path(path).stem: Path(path).read_text(encoding="utf-8") for path in written
    } | captions
    sections = [
        f"## {name}\n\n![{name}]({name}.png)\n\n{caption.strip()} "
        f"([PDF]({name}.pdf), [numbers]({name}.csv))\n"
        for name, caption in captions.items()
    ]
    opening = (
        "# Figures\n\nThe workflow writes every file in this folder. [claims.md](claims.md) says "
        "what holds. [exponents.md](exponents.md) has the sample complexity of the flow, and "
        "[thresholds.md](thresholds.md) that of five methods. Error bars are "
        "those of the claims table, about four standard errors, unless a caption says otherwise. "
        "Points that would hide each other are moved apart sideways.\n"
    )
    storage.write_text(page, "\n".join([opening, *sections]))
    devices, software = set(), []
    for _, fields in map(storage.read, raw):
        devices |= {fields.get("device", "cpu"), *map(str, fields.get("runs.device", []))}
        software += [fields["provenance"]] * (fields["provenance"] not in software)
    facts = {"config": config, "devices": sorted(devices), "software": software}
    storage.write_text(record, json.dumps(facts, indent=1) + "\n")
