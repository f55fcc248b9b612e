"""Compile the flow's kernels in a second process, while the first is busy with the noise's.

They meet in the cache. Whatever the second has not begun, the first compiles when it gets there.
"""

import os
import subprocess
import sys
from contextlib import suppress
from threading import Thread
from typing import Any

import numba
import numpy as np

from multispike.kernels import bdf, stride
from multispike.kernels.compiler import cache_marker
from multispike.kernels.flow import Motion, fill_motion
from multispike.kernels.geometry import Terms, note_sides
from multispike.kernels.recall import Memory, recall
from multispike.kernels.recording import measure
from multispike.support.resources import usable_threads


def begin(coupled: bool) -> Thread | None:
    """Only the first process to use this version of the kernels does anything."""
    if stride.stride.overloads or not (marker := cache_marker("ahead")):
        return None
    try:
        marker.touch(exist_ok=False)
    except OSError:
        return None
    if usable_threads(None) == 1:
        return None
    minder = Thread(target=_run_second_process, args=[coupled], daemon=True)
    minder.start()
    return minder


def _run_second_process(coupled: bool) -> None:
    command = [sys.executable, "-P", "-m", __name__, *["coupled"] * coupled]
    quiet: Any = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    paths = {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    with suppress(OSError):
        subprocess.run(command, env=os.environ | paths, **quiet)


def signatures(coupled: bool) -> dict[Any, tuple[Any, ...]]:
    """The types with which a run calls each kernel, in the order in which it needs them."""
    row, rows, sides = np.zeros(2), np.zeros((2, 2)), np.zeros((2, 2), bool)
    terms, control = Terms(0, rows, row, rows, np.zeros(2, np.int64)), np.zeros(1, bdf.CONTROL)
    flow = stride.Flow(rows, control, rows, rows, rows, sides, np.zeros(1, stride.PROGRESS), 0.0, 0)
    motion, memory = Motion.held_in(rows, rows), Memory.without_room(0, 0, 0.0, 0.0, 0.0)
    examples = {
        recall: (rows, rows, memory, 0.0),
        stride.stride: (flow, motion, terms, memory, coupled or None, True, True, (0.0, 0, 0.0)),
        fill_motion: (motion, rows, rows, terms),
        note_sides: (sides, rows, terms, 0.0),
        measure: (rows, rows, rows, terms),
        bdf.interpolate: (rows, rows, control, 0.0),
    }
    return {kernel: tuple(map(numba.typeof, each)) for kernel, each in examples.items()}


if __name__ == "__main__":
    for kernel, signature in signatures("coupled" in sys.argv).items():
        kernel.compile(signature)
