"""The `multispike` command. It loads the numerics only once it has work, so help is quick."""

import click

import multispike as ms
from multispike.cli.critical import critical_limit
from multispike.cli.fitting import fit
from multispike.cli.simulating import ensemble, run


@click.group(
    commands=[run, ensemble, critical_limit, fit],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(ms.__version__)
def main() -> None:
    """Simulate gradient flow for multi-spiked tensor PCA, or fit spikes to your own tensor."""
