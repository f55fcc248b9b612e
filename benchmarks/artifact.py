"""How the artifact's work is spread over its jobs.

It runs the artifact in an empty folder. To read a finished run instead, name its working folder in
MULTISPIKE_FINISHED. That must have been one run from nothing, since Snakemake keeps old records.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import show
from multispike.support.resources import usable_threads

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


class Job(NamedTuple):
    name: str
    began: float
    ended: float

    @property
    def seconds(self):
        return self.ended - self.began


def finished_jobs(folder):
    """Snakemake keeps a record for each output. Those of one job name the same log."""
    jobs = {}
    for path in filter(Path.is_file, Path(folder, ".snakemake/metadata").rglob("*")):
        record = json.loads(path.read_bytes())
        if record["starttime"] and record["endtime"]:
            log = Path(record["log"][0])
            name = f"{record['rule']} {log.parent.name}/{log.stem}"
            jobs[log] = Job(name, record["starttime"], record["endtime"])
    if not jobs:
        raise ValueError(f"{folder} has no finished jobs: name the folder in which Snakemake ran")
    return sorted(jobs.values(), key=lambda job: -job.seconds)


def report(jobs):
    total = sum(job.seconds for job in jobs)
    wall = max(job.ended for job in jobs) - min(job.began for job in jobs)
    show(
        "The artifact",
        ["Jobs", "Sum of their times", "Wall time, first job to last"],
        [[len(jobs), f"{total:.0f} s", f"{wall:.0f} s"]],
    )
    show(
        "Its longest jobs",
        ["Job", "Time", "Share of the sum"],
        [[job.name, f"{job.seconds:.1f} s", f"{job.seconds / total:.1%}"] for job in jobs[:5]],
    )


def run_artifact(folder):
    command = [sys.executable, "-m", "snakemake", "--snakefile", SNAKEFILE, "--directory", folder]
    subprocess.run([*command, "--cores", str(usable_threads(None)), "--quiet", "all"], check=True)


def main(finished=None):
    if finished := finished or os.getenv("MULTISPIKE_FINISHED"):
        report(finished_jobs(finished))
        return
    with tempfile.TemporaryDirectory() as folder:
        run_artifact(folder)
        report(finished_jobs(folder))
