"""The command that fits a tensor."""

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


@click.command()
@click.argument("tensor", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--rank", required=True, metavar="INTEGER", help="How many spikes to fit.")
@click.option("--key", help="The array to take from an .npz file that has several.")
@click.option("--order", metavar="INTEGER", help="Needed for a stack of exactly N observations.")
@click.option("--max-iterations", default="2000", metavar="INTEGER", help="Of the final polish.")
@device_option
@seed_option
@threads_option
@click.option("--out", type=FILE, help="Save the arrays `spikes` and `weights` as .npz.")
def fit(tensor: Path, key: str | None, out: Path | None, **options: Any) -> None:
    """Estimate orthogonal spikes from a .npy or .npz TENSOR, or a stack of observations.

    \b
    multispike fit tensor.npy --rank 3 --out spikes.npz
    """
    with clear_errors():
        check_outputs(tensor, out)
        with progress_bar("spike") as progress:
            result = ms.fit(ms.open_tensor(tensor, key), progress=progress, **options)
        click.echo(result.summary())
        if out:
            result.save(out)
