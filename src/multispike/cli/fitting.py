"""The command that fits a tensor."""

from pathlib import Path
from typing import Any

import click

import multispike as ms
from multispike.cli.outputs import FILE, check_format, check_outputs
from multispike.cli.terminal import (
    clear_errors,
    device_option,
    progress_bar,
    seed_option,
    threads_option,
)

_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command()
@click.argument("tensor", type=_INPUT)
@click.option(
    "--rank", metavar="INTEGER", show_default="those above the noise", help="How many spikes."
)
@click.option("--orthogonal", is_flag=True, help="Make the spikes orthogonal.")
@click.option(
    "--noise", metavar="NUMBER", show_default="measured", help="Its standard deviation, if known."
)
@click.option("--null", type=_INPUT, help="A .npy stack of ten or more tensors of the noise alone.")
@click.option("--key", help="The array to take from an .npz file that has several.")
@click.option("--order", metavar="INTEGER", help="Needed for a stack of exactly N observations.")
@click.option("--max-iterations", default="2000", metavar="INTEGER", help="Of the final polish.")
@device_option
@seed_option
@threads_option
@click.option("--out", type=FILE, help="Save the arrays `spikes` and `weights` as .npz.")
def fit(tensor: Path, key: str | None, null: Path | None, out: Path | None, **options: Any) -> None:
    """Estimate spikes from a .npy or .npz TENSOR, or a stack of observations.

    Ten or more independent observations give each spike its own noise and a standard error.

    \b
    multispike fit tensor.npy --out spikes.npz
    """
    with clear_errors():
        check_outputs(tensor, out)
        check_outputs(null, out)
        check_format(out, ".npz")
        options["null"] = ms.open_tensor(null) if null else None
        with progress_bar("spike") as progress:
            result = ms.fit(ms.open_tensor(tensor, key), progress=progress, **options)
        click.echo(result.summary())
        if out:
            result.save(out)
