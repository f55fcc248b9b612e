"""The `multispike` command. It loads the numerics only once it has work, so help is quick."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import multispike as ms

if TYPE_CHECKING:
    from multispike.validation import Progress

_FILE = click.Path(dir_okay=False, path_type=Path)
_device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "gpu"]),
    default="auto",
    help="Where a stored tensor lives.",
)
_seed = click.option("--seed", default="0", metavar="INTEGER", help="Fixes everything random.")
_threads = click.option(
    "--threads", metavar="INTEGER", show_default="all", help="CPU cores to use."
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
        _device,
        click.option(
            "--threshold", help="The |m| that counts as recovery.  [default: 0.9]", **number
        ),
        click.option("--tolerance", help="The solver's error per step.  [default: 1e-6]", **number),
        click.option("--noise-tolerance", help="The noise's error.  [default: 1e-5]", **number),
        click.option("--memory-limit", help="Bytes for lazy noise.  [default: 1e9]", **number),
        _threads,
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(ms.__version__)
def main() -> None:
    """Simulate gradient flow for multi-spiked tensor PCA, or fit spikes to your own tensor."""


@main.command()
@_model_and_flow
@_seed
@click.option("--out", type=_FILE, help="Save the run as .npz, for multispike.load.")
@click.option("--plot", type=_FILE, help="Draw the correlations, as .png, .pdf or .svg.")
def run(out: Path | None, plot: Path | None, **options: Any) -> None:
    """Follow one path, and compare what it recovers with the greedy selection.

    \b
    multispike run --dimension 1e6 --snrs 3,2,1 --samples 1e8 --plot run.png
    """
    with _clear_errors():
        model, options = _split(options)
        _check_outputs(out, plot)
        if plot:
            from multispike.plots.saving import figure_format

            figure_format(plot)
        with _progress("t") as progress:
            result = ms.simulate(model, progress=progress, **options)
        click.echo(result.summary())
        if out:
            result.save(out)
        if plot:
            result.plot(plot)


@main.command()
@_model_and_flow
@click.option("--seeds", default="100", metavar="INTEGER", help="How many, counted from 0.")
@click.option("--out", type=_FILE, help="Save one row per seed as .csv.")
def ensemble(seeds: Any, threads: Any, out: Path | None, **options: Any) -> None:
    """Run many seeds, and count how often the spikes are recovered.

    \b
    multispike ensemble --dimension 1e6 --snrs 3,2,1 --samples 1e8 --out runs.csv
    """
    from multispike.storage import write_text

    with _clear_errors():
        model, options = _split(options)
        _check_outputs(out)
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


@main.command()
@click.argument("tensor", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rank", required=True, metavar="INTEGER", help="How many spikes to fit.")
@click.option("--key", help="The array to take from an .npz file that has several.")
@click.option("--order", metavar="INTEGER", help="Needed for a stack of exactly N observations.")
@click.option("--max-iterations", default="2000", metavar="INTEGER", help="Of the final polish.")
@_device
@_seed
@_threads
@click.option("--out", type=_FILE, help="Save the arrays `spikes` and `weights` as .npz.")
def fit(tensor: Path, key: str | None, out: Path | None, **options: Any) -> None:
    """Estimate orthogonal spikes from a .npy or .npz TENSOR, or a stack of observations.

    \b
    multispike fit tensor.npy --rank 3 --out spikes.npz
    """
    with _clear_errors():
        _check_outputs(tensor, out)
        with _progress("spike") as progress:
            result = ms.fit(ms.open_tensor(tensor, key), progress=progress, **options)
        click.echo(result.summary())
        if out:
            result.save(out)


def _split(options: dict[str, Any]) -> tuple["ms.Model", dict[str, Any]]:
    """The model, and the other options that were given."""
    given = {name: value for name, value in options.items() if value is not None}
    snrs = given.pop("snrs").strip("()[] ").replace(",", " ").split()
    return ms.Model(given.pop("dimension"), given.pop("order"), snrs, given.pop("samples")), given


def _check_outputs(*paths: Path | None) -> None:
    """Fail before the work rather than after it, and never write one file over another."""
    named = [path.resolve() for path in paths if path]
    if len(set(named)) < len(named):
        raise ValueError(f"{named[0]} is named twice and would be overwritten: choose another name")
    for path in named:
        folder = next(parent for parent in path.parents if parent.exists())
        if not folder.is_dir() or not (path.exists() or os.access(folder, os.W_OK)):
            raise ValueError(f"cannot write {path}: {folder} is not a writable folder")


@contextmanager
def _progress(unit: str) -> Iterator["Progress | None"]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm.contrib.logging import tqdm_logging_redirect as progress_bar

    logging.basicConfig(format="%(message)s")  # gives the bar a handler to make room for
    layout = "{percentage:3.0f}%|{bar}| {unit} {n:.3g} of {total:.3g} [{elapsed}]"
    with progress_bar(total=1, unit=unit, bar_format=layout, leave=False, miniters=0) as bar:

        def report(done: float, total: float) -> None:
            bar.total = total
            bar.update(min(done, total) - bar.n)

        yield report


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, MemoryError, OSError, ms.SolverError) as error:
        raise click.ClickException(str(error)) from error
