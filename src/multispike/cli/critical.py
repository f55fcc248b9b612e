"""The command that draws from the limit law at the critical scale."""

from pathlib import Path
from typing import Any

import click

import multispike as ms
from multispike.cli.outputs import FILE, check_format
from multispike.cli.simulating import echo_counts, ensemble, model_and_rest
from multispike.cli.terminal import clear_errors, seed_option

_MODEL_OPTIONS = ("dimension", "order", "snrs", "samples", "weights")


@click.command(
    "critical-limit", params=[each for each in ensemble.params if each.name in _MODEL_OPTIONS]
)
@click.option("--temperature", default="0", metavar="NUMBER", help="T; 0 is gradient flow.")
@click.option(
    "--t-end", metavar="NUMBER", help="When to stop, as '3 M^(1/2)'; by default as a run would."
)
@click.option("--draws", default="10000", metavar="INTEGER", help="How many rows.")
@seed_option
@click.option("--out", type=FILE, help="Save one row per draw as .csv.")
def critical_limit(out: Path | None, **options: Any) -> None:
    """Predict how often the spikes are recovered as N → ∞ with M/N^(p−2) fixed, from order 3 on.

    \b
    multispike critical-limit --dimension 1e6 --snrs 3,2,1 --samples "0.1 N" --out limit.csv
    """
    from multispike.files.storage import write_text

    with clear_errors():
        model, options = model_and_rest(options)
        check_format(out, ".csv", ".txt")
        table = ms.critical_limit(model, **options)
        if out:
            write_text(out, table.to_csv(index=False))
    echo_counts(table)
