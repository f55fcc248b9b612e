import re
import sys
from pathlib import Path

import yaml

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "src"))

from multispike.paper.steps.config import parse_config
from multispike.paper.steps.digests import code_digest
from multispike.paper.steps.plan import Plan

CATALOGUE = yaml.safe_load((ROOT / "workflow/studies.yaml").read_bytes())
PAPER = parse_config(yaml.safe_load((ROOT / "config/paper.yaml").read_bytes()))


def file_name(text):
    return re.sub(r"[^\w-]", "_", text)


def output_folder(settings):
    """Only the paper's own configuration writes to figures/."""
    if settings == PAPER:
        return "figures"
    if settings.output and Path(settings.output).resolve().is_relative_to(ROOT / "figures"):
        raise ValueError("output must not be figures/, which holds the paper's results")
    stem = (
        Path(workflow.overwrite_configfiles[-1]).stem if workflow.overwrite_configfiles else "paper"
    )
    return Path(settings.output or f"output/{file_name(stem)}").as_posix()


try:
    SETTINGS = parse_config(config)
    OUT = output_folder(SETTINGS)
except (ValueError, TypeError) as error:
    sys.exit(f"Error in the configuration: {error}")

PLAN = Plan(SETTINGS, CATALOGUE)
OWN_SWEEPS = {} if SETTINGS.claims else PLAN.sweeps
FIGURES = {
    name: {"study": study, **figure}
    for study in PLAN.studies
    for name, figure in CATALOGUE[study]["figures"].items()
}
TABLES = (
    {"claims": list(PLAN.studies), "exponents": ["tensor.sample_complexity"]}
    if SETTINGS.claims
    else {}
)


def published(name):
    return f"{OUT}/{name}"


def logged(name):
    return f"results/logs/{file_name(OUT)}/{name}"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def step(module):
    """Names the code that a rule runs, with a digest that reruns the rule when that code changes."""
    return module, code_digest(f"paper.steps.{module}")


def job(wildcards):
    return PLAN.jobs[wildcards.key]


def settings_of(wildcards):
    return job(wildcards).settings


def inputs_of(wildcards):
    return job(wildcards).inputs


def gpus_of(wildcards):
    return job(wildcards).gpus


def flow_threads(wildcards):
    return 8 if job(wildcards).settings["options"]["noise"] == "stored" else 1


def block_threads(wildcards):
    """Blocks are the unit of parallelism, unless there are fewer of them than cores."""
    return max(1, min(workflow.cores or 1, 16) // len(PLAN.blocks))


def run_files(wildcards):
    return PLAN.runs[wildcards.name]


def figure_files(names):
    return [f"{OUT}/{name}.{suffix}" for name in names for suffix in ("pdf", "png", "csv")]


def caption_files():
    return [f"{OUT}/{name}.txt" for name in PLAN.shares]


def raw_files():
    return [*PLAN.run_files, *PLAN.blocks, *PLAN.studies.values()]


def paper_figure_files(wildcards):
    """Raw files are named too, or a fresh clone would take the committed figures as done."""
    blocks = [path for each in PLAN.shares.values() for path in each.inputs]
    return [*PLAN.run_files, *blocks, *figure_files(PLAN.runs), *caption_files()]


def everything():
    pages = [f"{OUT}/README.md"] * SETTINGS.claims + [f"{OUT}/{name}.csv" for name in TABLES]
    return [*raw_files(), *figure_files([*PLAN.runs, *OWN_SWEEPS, *FIGURES]), *pages]


def run_caption(wildcards):
    """The report includes the written caption of the paper's figures."""
    if SETTINGS.claims:
        return f".. include:: {Path(OUT, wildcards.name).with_suffix('.txt')}"
    return "Correlations against time. Recovered pairs are bold, and the noiseless flow is grey."


def illustration_settings(wildcards):
    return {"figures": {name: SETTINGS.runs[name].point.settings() for name in PLAN.shares}}


def block_settings(wildcards):
    return settings_of(wildcards) | {"first": int(wildcards.first), "end": int(wildcards.end)}


def environment_of(wildcards):
    return str(ROOT / "envs" / ("gpu.yaml" if gpus_of(wildcards) else "cpu.yaml"))


def report_entry(category, kind):
    caption = str(ROOT / "workflow/report/caption.rst")
    return {"caption": caption, "category": category, "labels": {"name": "{name}", "file": kind}}


def figure_outputs(category):
    picture = report(published("{name}.png"), **report_entry(category, "figure"))
    return [picture, published("{name}.pdf")]


def numbers_output(category):
    return report(published("{name}.csv"), **report_entry(category, "numbers"))
