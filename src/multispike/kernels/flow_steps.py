"""Steps of the flow, one after another, for as long as nothing needs Python."""

import math
from typing import NamedTuple

import numpy as np

from multispike.kernels.bdf import advance, predict
from multispike.kernels.compiler import Fields, kernel
from multispike.kernels.flow import Motion
from multispike.kernels.geometry import Terms, note_sides
from multispike.kernels.recall import Memory, recall
from multispike.support.arrays import Array

PAUSED, ASKING = 0, -1  # what `take_steps` returns, unless it is the number of points due

PROGRESS = np.dtype(
    [
        ("time", float),
        ("length", float),  # of the last step
        ("covered", float),  # since the last pause; a difference of late times would lose it
        ("steps", int),
        ("evaluations", int),
    ]
)


class Flow(NamedTuple):
    work: Array
    control: Array
    columns: Array  # two rows of `work`, in their own shape
    trial: Array
    gradient: Array
    above: Array  # which correlations are at or above the threshold
    progress: Array
    threshold: float
    budget: int  # of evaluations, beyond which every step pauses


@kernel
def take_steps(
    flow_fields: Fields,
    motion_fields: Fields,
    terms_fields: Fields,
    memory_fields: Fields,
    coupled: object,
    recalls: bool,
    answered: bool,
    pause: tuple[float, int, float],
) -> int:
    """Go on until a gradient is unknown, or pause as `Stepper.take_steps` says.

    Unless the memory `recalls` gradients, Python is asked for each. If it has just `answered`, the
    gradient is there, or the memory has what it was missing.
    """
    flow, motion = Flow(*flow_fields), Motion(*motion_fields)
    terms, memory = Terms(*terms_fields), Memory(*memory_fields)
    progress, (until, last_step, leap) = flow.progress[0], pause
    if not (answered or progress.evaluations):  # the very first call
        predict(flow.work, flow.control)
    while True:
        if recalls:
            most = math.inf if answered else memory.tolerance
            missing = recall(flow.gradient, flow.trial, memory, most)
            if missing:
                return missing
        elif not answered:
            return ASKING
        answered = False
        length = advance(flow.work, flow.control, flow.trial, flow.gradient, motion, terms, coupled)
        progress.evaluations += 1
        spent = progress.evaluations > flow.budget
        if length:
            progress.time, progress.covered = progress.time + length, progress.covered + length
            progress.length, progress.steps = length, progress.steps + 1
            crossed = note_sides(flow.above, flow.columns, terms, flow.threshold)
            late = progress.time >= until or length > leap * progress.time
            if crossed or late or spent or progress.steps >= last_step:
                return PAUSED
        elif spent:
            return ASKING
