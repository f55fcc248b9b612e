"""What the commands share: common options, a progress bar and one-line errors."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

import multispike as ms
from multispike.support.validation import Progress

device_option = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "gpu"]),
    default="auto",
    help="Where a stored tensor lives.",
)
seed_option = click.option(
    "--seed", default="0", metavar="INTEGER", help="Fixes everything random."
)
threads_option = click.option(
    "--threads", metavar="INTEGER", show_default="all", help="CPU cores to use."
)


@contextmanager
def progress_bar(unit: str) -> Iterator[Progress | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm.contrib.logging import tqdm_logging_redirect

    logging.basicConfig(format="%(message)s")  # gives the bar a handler to make room for
    layout = "{percentage:3.0f}%|{bar}| {unit} {n:.3g} of {total:.3g} [{elapsed}]"
    with tqdm_logging_redirect(
        total=1, unit=unit, bar_format=layout, leave=False, miniters=0
    ) as bar:

        def report(done: float, total: float) -> None:
            bar.total = total
            bar.update(min(done, total) - bar.n)

        yield report


@contextmanager
def clear_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, MemoryError, OSError, ms.SolverError) as error:
        raise click.ClickException(str(error) or type(error).__name__) from error
