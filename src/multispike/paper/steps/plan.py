"""Which raw files a configuration needs.

Each is named by a digest of its settings and code. A change therefore reruns exactly what it
affects, and a fresh clone simulates even though the figures are committed.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

from multispike.noise.kinds import KINDS
from multispike.paper.steps.config import PAPER_RUNS, Config, Sweep
from multispike.paper.steps.digests import code_digest, key_of
from multispike.simulation.grid import Point
from multispike.simulation.options import LOOSE
from multispike.tensors.device import wants_gpu

RESULTS = "results"
_CAPTION_SEEDS = 200  # which is also one block
_SHORT_STUDY = 5  # seconds


@dataclass(frozen=True)
class Job:
    """The step's settings, and the raw files that it reads. `seconds` only orders the jobs."""

    settings: dict[str, Any]
    inputs: Any = ()
    seconds: float = 0

    @property
    def holds_tensor(self) -> bool:
        return "options" in self.settings and KINDS[self.settings["options"]["noise"]].whole

    @property
    def gpus(self) -> int:
        if not self.holds_tensor:
            return 0
        options, model = self.settings["options"], self.settings["model"]
        possible = options["device"] == "gpu" or find_spec("cupy") is not None
        return int(possible and wants_gpu(model["dimension"], model["order"], options["device"]))


class Plan:
    def __init__(self, config: Config, catalogue: dict[str, Any]) -> None:
        self.config, self.jobs = config, dict[str, Job]()
        self.runs = {name: self._run(each.point, each.seed) for name, each in config.runs.items()}
        self.sweeps = {name: self._sweep(each) for name, each in config.sweeps.items()}
        self.shares, self.studies = dict[str, Job](), dict[str, str]()
        if config.claims:
            self.shares = {name: self._shares(config.runs[name].point) for name in PAPER_RUNS}
            self.studies = {name: self._study(name, each) for name, each in catalogue.items()}

    @property
    def run_files(self) -> list[str]:
        return [path for files in self.runs.values() for path in files.values()]

    @property
    def blocks(self) -> list[str]:
        return [
            path for job in (*self.sweeps.values(), *self.shares.values()) for path in job.inputs
        ]

    def _add(self, kind: str, modules: tuple[str, ...], job: Job) -> str:
        key = key_of(code_digest(*modules), job.settings, job.inputs)
        self.jobs[key] = job
        return f"{RESULTS}/{kind}/{key}"

    def _run(self, point: Point, seed: int) -> dict[str, str]:
        settings = point.settings() | {"seed": seed}
        # Only a stored tensor needs the start in N dimensions, which depends on its shape alone.
        sizes = ("dimension", "rank", "estimators", "spike_overlaps")
        shape = {name: getattr(point.model, name) for name in sizes} | {"seed": seed}
        start = (
            [self._add("starts", ("paper.steps.start",), Job(shape)) + ".npz"]
            if point.options.stored
            else []
        )
        folder = self._add("runs", ("paper.steps.single_run",), Job(settings, start))
        return {"run": f"{folder}/run.npz", "noiseless": f"{folder}/noiseless.npz"}

    def _sweep(self, sweep: Sweep) -> Job:
        points, inputs, stretches = [], [], _stretches(sweep.seeds)
        for point in sweep.points:
            job = Job(point.settings() | {"starts": sweep.starts})
            folder = self._add("ensembles", ("paper.steps.block",), job)
            blocks = [path for each in stretches for path in _cover(folder, each, sweep.block)]
            points.append(point.settings() | {"rule": point.samples_rule, "blocks": len(blocks)})
            inputs += blocks
        return Job(
            {"points": points, "seeds": [[each.start, each.stop] for each in stretches]}, inputs
        )

    def _shares(self, point: Point) -> Job:
        """Lazy noise has the same law as the figure's tensor, at a hundredth of the cost."""
        options = replace(point.options, noise="lazy", device="auto", **LOOSE)
        count, first = max(round(_CAPTION_SEEDS * self.config.effort), 2), self.config.first_seed
        points, seeds = (replace(point, options=options),), range(first, first + count)
        return self._sweep(Sweep(points, seeds, "any", _CAPTION_SEEDS))

    def _study(self, name: str, entry: dict[str, Any]) -> str:
        sweep, effort = self.sweeps.get(entry.get("sweep", ""), Job({})), self.config.effort
        settings = {
            "name": name,
            "seed": self.config.seed,
            "effort": effort,
            "sweep": sweep.settings,
        }
        count = math.ceil(entry.get("parts", 0) * effort)
        seconds = entry.get("seconds", _SHORT_STUDY) * effort / max(count, 1)

        def add(kind: str, step: str, job: Job) -> str:
            modules = (f"paper.steps.{step}", f"paper.claims.{name}")
            return self._add(f"{kind}/{name}", modules, job) + ".npz"

        inputs = {"blocks": sweep.inputs}
        jobs = (Job(settings | {"part": k, "parts": count}, inputs, seconds) for k in range(count))
        parts = [add("parts", "study_part", job) for job in jobs]
        return add("studies", "study", Job(settings, inputs | {"parts": parts}, seconds))


def _stretches(seeds: Sequence[int]) -> list[range]:
    """The seeds as runs of consecutive ones."""
    if isinstance(seeds, range):
        return [seeds]
    groups = (list(each) for _, each in groupby(enumerate(seeds), lambda pair: pair[1] - pair[0]))
    return [range(each[0][1], each[-1][1] + 1) for each in groups]


def _cover(folder: str, seeds: range, size: int) -> list[str]:
    """Blocks that hold these seeds. Those on disk are reused, so that only new seeds are run."""
    names = (re.fullmatch(r"(\d+)-(\d+)\.npz", path.name) for path in Path(folder).glob("*.npz"))
    ends = dict(sorted((int(name[1]), int(name[2])) for name in names if name))
    blocks, first = [], seeds.start
    while first < seeds.stop:
        end = ends.get(first) or min(first + size, seeds.stop, *(at for at in ends if at > first))
        blocks.append(f"{folder}/{first}-{end}.npz")
        first = end
    return blocks
