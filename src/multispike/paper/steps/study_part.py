"""Step: run one part of a study's trials, and save their rows."""

from typing import Any

from multispike.files.tables import save_tables
from multispike.paper.claims.lab import Lab
from multispike.paper.claims.trials import run_part
from multispike.paper.steps.study import module_and_runs


def main(
    output: str,
    blocks: list[str],
    name: str,
    seed: int,
    effort: float,
    sweep: dict[str, Any],
    part: int,
    parts: int,
) -> None:
    module, runs = module_and_runs(name, blocks, sweep)
    tables = run_part(module.trials(Lab(name, seed, effort), *runs), part, parts)
    save_tables(output, tables, study=name, seed=seed, effort=effort, part=part, parts=parts)
