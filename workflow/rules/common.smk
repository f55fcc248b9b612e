import os
import re
import shlex
import sys
from pathlib import Path

from snakemake.utils import update_config

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "src"))

from multispike.paper.steps.catalogue import read_catalogue
from multispike.paper.steps.config import parse_config
from multispike.paper.steps.config_file import read_config
from multispike.paper.steps.digests import code_digest
from multispike.paper.steps.entries import Step
from multispike.paper.steps.ownership import refuse_foreign
from multispike.paper.steps.plan import Plan

# Snakemake puts its interpreter in shell commands without quotes, so where a path would need
# them, it gets a bare name and finds that on PATH.
PYTHON = Path(sys.executable)
if shlex.quote(sys.executable) != sys.executable:
    os.environ.update(PATH=os.pathsep.join([str(PYTHON.parent), *os.get_exec_path()]))
    sys.executable = PYTHON.name

MOST_THREADS = 16
WORKFLOW = ROOT / "workflow"
CAPTION_FILE = str(WORKFLOW / "report/caption.rst")
PAPER_FILE = ROOT / "config/paper.yaml"
PAPER = parse_config(read_config(PAPER_FILE))
# A file given with --configfile stands alone, instead of being merged into the paper's.
CONFIG_FILES = GIVEN_FILES or [PAPER_FILE]


def file_name(text):
    return re.sub(r"[^\w-]", "_", text)


def output_folder(settings):
    """Only the paper's own configuration writes to figures/."""
    if settings == PAPER:
        return "figures"
    if settings.output and Path(settings.output).resolve().is_relative_to(ROOT / "figures"):
        raise ValueError("output must not be figures/, which holds the paper's results")
    return Path(settings.output or f"output/{file_name(Path(CONFIG_FILES[-1]).stem)}").as_posix()


def reread_config():
    """Snakemake's own reader drops repeated keys and misreads numbers."""
    config.clear()
    for path in CONFIG_FILES:
        update_config(config, read_config(path))
    update_config(config, GIVEN_KEYS)


try:
    reread_config()
    SETTINGS = parse_config(config)
    OUT = output_folder(SETTINGS)
except (ValueError, TypeError) as error:
    sys.exit(f"Error in the configuration: {error}")

# The project's own figures/ is under version control. Any other folder may hold the user's files.
GUARDED = None if Path(OUT).resolve() == (ROOT / "figures").resolve() else OUT
CATALOGUE = read_catalogue(WORKFLOW / "studies") if SETTINGS.claims else {}
PLAN = Plan(SETTINGS, CATALOGUE)
ANY_GPUS = max((each.gpus for each in PLAN.jobs.values()), default=0)
# Studies start in order of length, behind the runs for which other jobs wait.
FIRST = 1 + max((each.seconds for each in PLAN.jobs.values()), default=0)
OWN_SWEEPS = {} if SETTINGS.claims else PLAN.sweeps
FIGURES = {
    name: {"study": study, **figure}
    for study in PLAN.studies
    for name, figure in CATALOGUE[study]["figures"].items()
}
TABLES = (
    {
        "claims": list(PLAN.studies),
        "exponents": ["tensor.critical_limit"],
        "thresholds": ["tensor.thresholds"],
    }
    if SETTINGS.claims
    else {}
)


def published(name):
    return f"{OUT}/{name}"


def logged(name):
    return f"results/logs/{file_name(OUT)}/{name}"


def one_of(names):
    return "|".join(map(re.escape, names)) or "(?!)"


def step(entry):
    """Names the code that a rule runs, with a digest that reruns the rule when that code changes."""
    return entry.value, code_digest(entry.module)


def guard_outputs():
    """Snakemake deletes a job's outputs before it starts, so the job itself would look too late."""
    guarded = (outputs for params, outputs in pending_jobs() if params.get("guarded"))
    try:
        refuse_foreign(Path(path) for outputs in guarded for path in outputs)
    except ValueError as error:
        sys.exit(f"Error: {error}")


def snakemake_command(cores):
    """This workflow, on the machine of the job that calls it. A conda job's Python lacks Snakemake."""
    command = [str(PYTHON), "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    command += ["--executor", "local", "--cores", str(cores)]
    if prefix := conda_prefix():
        command += ["--sdm", "conda", "--conda-prefix", str(prefix)]
    return command


def job(wildcards):
    return PLAN.jobs[wildcards.key]


def settings_of(wildcards):
    return job(wildcards).settings


def inputs_of(wildcards):
    return job(wildcards).inputs


def seconds_of(wildcards):
    return job(wildcards).seconds


def gpus_of(wildcards):
    return job(wildcards).gpus


def flow_threads(wildcards):
    """Only a stored tensor uses threads. Local jobs that could run at once share the cores, so
    that every card has a job, and no run waits for all the cores to fall idle."""
    if not job(wildcards).holds_tensor:
        return 1
    at_once = (local_cards() or 1) if job(wildcards).gpus else len(PLAN.runs)
    return 8 if IS_SUBMITTED_JOB else max(1, min(8, (workflow.cores or 1) // at_once))


def block_threads(wildcards):
    """Blocks are the unit of parallelism, unless there are fewer of them than cores."""
    if IS_SUBMITTED_JOB and (reserved := os.getenv("SLURM_CPUS_PER_TASK")):
        # A submitted job asks again, and must not divide its own share a second time.
        return int(reserved)
    if job(wildcards).gpus:  # several processes are needed to keep a card busy
        return flow_threads(wildcards)
    return max(1, min(workflow.cores or 1, MOST_THREADS) // len(PLAN.blocks))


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


def report_inputs():
    tables = [published(f"{name}.csv") for name in TABLES]
    figures = figure_files([*PLAN.runs, *FIGURES])
    return [published("provenance.json"), *tables, *figures, *caption_files()]


def report_sources():
    files = [WORKFLOW / "report/report.typ", WORKFLOW / "statements.yaml"]
    return [*files, *sorted(WORKFLOW.glob("studies/*.yaml"))]


def everything():
    pages = [published("README.md"), published("report.pdf")] * SETTINGS.claims
    names = [*PLAN.runs, *OWN_SWEEPS, *SETTINGS.limits, *FIGURES]
    return [*raw_files(), *figure_files(names), *pages]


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
    labels = {"name": "{name}", "file": kind}
    return {"caption": CAPTION_FILE, "category": category, "labels": labels}


def figure_outputs(category):
    picture = report(published("{name}.png"), **report_entry(category, "figure"))
    return [picture, published("{name}.pdf")]


def numbers_output(category):
    return report(published("{name}.csv"), **report_entry(category, "numbers"))
