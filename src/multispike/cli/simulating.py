"""The commands that simulate."""

from pathlib import Path
from typing import Any

import click

import multispike as ms
from multispike.cli.outputs import FILE, check_outputs
from multispike.cli.terminal import (
    clear_errors,
    device_option,
    progress_bar,
    seed_option,
    threads_option,
)


def _model_and_flow(command: Any) -> Any:
    number: dict[str, Any] = {"metavar": "NUMBER"}
    options = [
        click.option("--dimension", required=True, help="N, up to 1e12.", **number),
        click.option("--order", default="3", metavar="INTEGER", help="p, at least 2."),
        click.option("--snrs", required=True, metavar="LIST", help="One per spike, as in 3,2,1."),
        click.option("--samples", required=True, help="M; it only scales the noise.", **number),
        click.option("--t-end", show_default="from the theory", help="When to stop.", **number),
        click.option(
            "--noise",
            type=click.Choice(["lazy", "stored", "none"]),
            default="lazy",
            help="Draw only what the path touches, a whole tensor, or nothing.",
        ),
        device_option,
        click.option(
            "--threshold", help="The |m| that counts as recovery.  [default: 0.9]", **number
        ),
        click.option("--tolerance", help="The solver's error per step.  [default: 1e-6]", **number),
        click.option("--noise-tolerance", help="The noise's error.  [default: 1e-5]", **number),
        click.option("--memory-limit", help="Bytes for lazy noise.  [default: 1e9]", **number),
        threads_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@_model_and_flow
@seed_option
@click.option("--out", type=FILE, help="Save the run as .npz, for multispike.load.")
@click.option("--plot", type=FILE, help="Draw the correlations, as .png, .pdf or .svg.")
def run(out: Path | None, plot: Path | None, **options: Any) -> None:
    """Follow one path, and compare what it recovers with the greedy selection.

    \b
    multispike run --dimension 1e6 --snrs 3,2,1 --samples 1e8 --plot run.png
    """
    with clear_errors():
        model, options = _split(options)
        check_outputs(out, plot)
        if plot:
            from multispike.plots.saving import figure_format

            figure_format(plot)
        with progress_bar("t") as progress:
            result = ms.simulate(model, progress=progress, **options)
        click.echo(result.summary())
        if out:
            result.save(out)
        if plot:
            result.plot(plot)


@click.command()
@_model_and_flow
@click.option("--seeds", default="100", metavar="INTEGER", help="How many, counted from 0.")
@click.option("--out", type=FILE, help="Save one row per seed as .csv.")
def ensemble(seeds: Any, threads: Any, out: Path | None, **options: Any) -> None:
    """Run many seeds, and count how often the spikes are recovered.

    \b
    multispike ensemble --dimension 1e6 --snrs 3,2,1 --samples 1e8 --out runs.csv
    """
    from multispike.files.storage import write_text

    with clear_errors():
        model, options = _split(options)
        check_outputs(out)
        table = ms.ensemble(model, seeds, workers=threads, **options)
        for label, outcomes in (
            ("first predicted pair recovered", table.first_found),
            ("every spike recovered", table.all_found),
            ("exactly the predicted pairs", table.as_predicted),
            ("cut short", table.filter(like="censored").any(axis=1)),
        ):
            click.echo(f"{label:32}{outcomes.sum()} of {len(table)}")
        if out:
            write_text(out, table.to_csv(index=False))


def _split(options: dict[str, Any]) -> tuple["ms.Model", dict[str, Any]]:
    """The model, and the other options that were given."""
    given = {name: value for name, value in options.items() if value is not None}
    snrs = given.pop("snrs").strip("()[] ").replace(",", " ").split()
    return ms.Model(given.pop("dimension"), given.pop("order"), snrs, given.pop("samples")), given
