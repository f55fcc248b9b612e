"""The commands that simulate."""

import re
from dataclasses import MISSING
from pathlib import Path
from typing import Any

import click

import multispike as ms
from multispike.cli.outputs import FILE, check_format, check_outputs
from multispike.cli.terminal import clear_errors, progress_bar, seed_option, threads_option
from multispike.simulation.options import DECLARED, STARTS

_INTERRUPTED = 130  # the shell's status for Ctrl-C


def _model_and_options(command: Any) -> Any:
    options = [
        click.option("--dimension", required=True, metavar="NUMBER", help="N, up to 1e12."),
        click.option("--order", default="3", metavar="INTEGER", help="p, at least 2."),
        click.option("--snrs", required=True, metavar="LIST", help="One per spike, as in 3,2,1."),
        click.option("--samples", required=True, metavar="NUMBER", help="M, as 1e6 or '10 N'."),
        click.option("--weights", metavar="LIST", help="One per estimator; by default the SNRs."),
        click.option("--spike-overlaps", metavar="MATRIX", help="VᵀV/N, as in '1,0.3;0.3,1'."),
    ]
    for name, declared in DECLARED.items():
        default = getattr(declared.default, "name", declared.default)
        shown = f"{default:g}" if isinstance(default, float) else default
        text = declared.metadata["help"] + f"  [default: {shown}]" * (shown not in (None, MISSING))
        kind = "NAME" if isinstance(default, str) else "NUMBER"
        options.append(click.option(f"--{name.replace('_', '-')}", metavar=kind, help=text))
    for option in reversed([*options, threads_option]):
        command = option(command)
    return command


@click.command()
@_model_and_options
@seed_option
@click.option("--out", type=FILE, help="Save the run as .npz, for multispike.load.")
@click.option("--plot", type=FILE, help="Draw the correlations, as .png, .pdf or .svg.")
@click.option("--risk", is_flag=True, help="Add the risk to the plot.")
def run(out: Path | None, plot: Path | None, risk: bool, **options: Any) -> None:
    """Follow one path, and compare what it recovers with the greedy selection.

    \b
    multispike run --dimension 1e6 --snrs 3,2,1 --samples "100 N" --plot run.png
    """
    with clear_errors():
        model, options = model_and_rest(options)
        check_outputs(out, plot)
        check_format(out, ".npz")
        if risk and not plot:
            raise ValueError("--risk adds a panel to a plot: name one with --plot")
        if plot:
            from multispike.plots.saving import figure_format

            figure_format(plot)
        with progress_bar("t") as progress:
            result = ms.simulate(model, progress=progress, **options)
        click.echo(result.summary())
        if out:
            result.save(out)
        if plot:
            result.plot(plot, risk=risk)


@click.command()
@_model_and_options
@click.option("--seeds", default="100", metavar="INTEGER", help="How many, counted from 0.")
@click.option(
    "--starts",
    type=click.Choice(STARTS),
    default="any",
    help="With complete, keep only seeds whose greedy selection is complete.",
)
@click.option("--out", type=FILE, help="Save one row per seed as .csv.")
def ensemble(seeds: Any, threads: Any, out: Path | None, **options: Any) -> None:
    """Run many seeds, and count how often the spikes are recovered.

    \b
    multispike ensemble --dimension 1e6 --snrs 3,2,1 --samples 1e8 --out runs.csv
    """
    from multispike.files.storage import write_text

    with clear_errors():
        model, options = model_and_rest(options)
        check_format(out, ".csv", ".txt")
        table = ms.ensemble(model, seeds, workers=threads, **options)
        if out:
            write_text(out, table.to_csv(index=False))
    echo_counts(table)
    if table.attrs["interrupted"]:
        raise SystemExit(_INTERRUPTED)
    if (table.outcome == ms.Outcome.FAILED).all():
        raise SystemExit(1)


def echo_counts(table: Any) -> None:
    for label, events in (
        ("any spike recovered", table.any_found),
        ("first predicted pair recovered", table.first_found),
        ("every predicted pair recovered", table.as_predicted),
        ("every spike recovered", table.all_found),
        ("stuck without every spike", table.outcome == ms.Outcome.STUCK),
        ("undecided when the run ended", table.outcome == ms.Outcome.UNDECIDED),
        ("failed", table.outcome == ms.Outcome.FAILED),
    ):
        click.echo(f"{label:32}{events.sum()} of {len(table)}")


def model_and_rest(options: dict[str, Any]) -> tuple["ms.Model", dict[str, Any]]:
    """The model, and the other options that were given."""
    given = {name: value for name, value in options.items() if value is not None}
    model = {name: given.pop(name) for name in ("dimension", "order", "samples")}
    model |= {name: _numbers(given.pop(name)) for name in ("snrs", "weights") if name in given}
    if "spike_overlaps" in given:
        rows = re.split(r";|[\])]\s*,", given.pop("spike_overlaps"))
        model["spike_overlaps"] = [_numbers(row) for row in rows]
    return ms.Model(**model), given


def _numbers(text: str) -> list[str]:
    return text.strip("()[] ").replace(",", " ").split()
