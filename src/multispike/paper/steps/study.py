"""Step: run one study, and save its rows of the claims table and its figures' numbers."""

from importlib import import_module
from types import ModuleType
from typing import Any

import pandas as pd

from multispike.files.tables import load_tables, save_tables
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.trials import rejoined
from multispike.paper.steps.gather import gather


def module_and_runs(
    name: str, blocks: list[str], sweep: dict[str, Any]
) -> tuple[ModuleType, list[pd.DataFrame]]:
    """The study's code, and its arguments after the lab: the table of its sweep, if it has one."""
    runs = [gather(blocks, **sweep)] if sweep else []
    return import_module(f"multispike.paper.claims.{name}"), runs


def main(
    output: str,
    blocks: list[str],
    parts: list[str],
    name: str,
    seed: int,
    effort: float,
    sweep: dict[str, Any],
) -> None:
    module, runs = module_and_runs(name, blocks, sweep)
    finished = rejoined([load_tables(path) for path in parts]) if parts else None
    findings = module.study(Lab(name, seed, effort, finished), *runs)
    rows = pd.DataFrame([check.row() | {"study": name} for check in findings.checks])
    save_tables(
        output,
        {"claims": rows, **findings.figures},
        study=name,
        seed=seed,
        effort=effort,
        device="cpu",
    )
