"""Step: run one study, and save its rows of the claims table and its figures' numbers."""

from importlib import import_module
from typing import Any

import pandas as pd

from multispike.files.tables import save_tables
from multispike.paper.claims.lab import Lab
from multispike.paper.steps.gather import gather


def main(
    output: str, blocks: list[str], name: str, seed: int, effort: float, sweep: dict[str, Any]
) -> None:
    runs = [gather(blocks, **sweep)] if sweep else []
    findings = import_module(f"multispike.paper.claims.{name}").study(
        Lab(name, seed, effort), *runs
    )
    rows = pd.DataFrame([check.row() | {"study": name} for check in findings.checks])
    save_tables(
        output,
        {"claims": rows, **findings.figures},
        study=name,
        seed=seed,
        effort=effort,
        device="cpu",
    )
