# What the workflow needs to know about its own invocation, and Snakemake does not document. No
# other file touches these parts. To allow a new release: lock it, run .ci/run and .ci/slurm, and
# list it here and in pyproject.toml.
import sys
from importlib.metadata import version
from pathlib import Path

TESTED_RELEASES = ("9.27",)

if ".".join(version("snakemake").split(".")[:2]) not in TESTED_RELEASES:
    sys.exit(
        f"Error: this workflow needs Snakemake {' or '.join(TESTED_RELEASES)}, not "
        f"{version('snakemake')}. `./run snakemake` installs and runs that."
    )

GIVEN_FILES = list(workflow.config_settings.configfiles)  # with --configfile
GIVEN_KEYS = workflow.config_settings.config  # with --config
IS_SUBMITTED_JOB = workflow.remote_exec


def conda_prefix():
    """The folder of the rules' environments, or None if conda is not in use."""
    settings = workflow.deployment_settings
    if "CONDA" in {method.name for method in settings.deployment_method}:
        return Path(settings.conda_prefix or ".snakemake/conda").resolve()


def local_cards():
    """The N of --resources gpu=N, or None."""
    cards = workflow.global_resources.get("gpu")
    return cards and max(cards.value, 1)


def pending_jobs():
    """The params and outputs of each job that is about to run."""
    return [(each.params, each.output) for each in workflow.dag.needrun_jobs()]
