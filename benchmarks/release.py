"""Today's code against release 0.1.0, which is taken from the clone's history."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import waits
from benchmarks.timing import duration, process_cost, show
from multispike.tensors.gpu import gpu_problem

ROOT, RELEASE, ROUNDS = Path(__file__).parents[1], "48626bf", 3


def main():
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.tar")
        subprocess.run(["git", "archive", "-o", archive, RELEASE, "src"], cwd=ROOT, check=True)
        subprocess.run(["tar", "xf", archive], cwd=folder, check=True)
        rows = [
            row(name, number, [ROOT / "src", Path(folder, "src")])
            for number, name in enumerate(waits.WAITS)
            if not (name.startswith("GPU") and gpu_problem())
        ]
    show("Against release 0.1.0", ("Work", "Time", "0.1.0", "Ratio"), rows)


def row(name, number, sources):
    """Medians of a few rounds, in which the two take turns."""
    command = [sys.executable, waits.__file__, number]
    rounds = [
        [float(process_cost(command, PYTHONPATH=str(each))[2][-1]) for each in sources]
        for _ in range(ROUNDS)
    ]
    new, old = map(statistics.median, zip(*rounds, strict=True))
    return name, duration(new), duration(old), f"{old / new:.1f}× faster"
