"""Step Langevin dynamics from one gradient of the noise to the next. See docs/langevin.md."""

import math

import numpy as np

from multispike.kernels import langevin
from multispike.kernels.geometry import note_sides
from multispike.kernels.langevin import NOW, SLOPE, Walk
from multispike.kernels.rows import whole_lanes, widened
from multispike.methods.protocol import Course, SolverError, Stepper
from multispike.model import timescales
from multispike.model.frame import Frame
from multispike.model.spiked import Model
from multispike.noise.protocol import NoNoise
from multispike.support.arrays import Array

MOST_SUBSTEPS = 100_000_000
DEFAULT_SUBSTEPS = 2_000_000  # a default run ends undecided here
_USUAL_TOLERANCE = 1e-6  # a lower one shortens all steps, and the error falls as its square root
_TINY = 1e-300
_BEYOND_CHANCE = 10  # standard deviations, near which no lost correlation lingers
# Pausing after such a move in m lets plots show a transition. No kernel watches a subspace cross
# the threshold, so where one is to be recovered the driver must look far more often.
_VISIBLE_MOVE, _WATCHED_MOVE = 0.05, 0.002


def require_within_reach(model: Model, temperature: float, end: float, *, noisy: bool) -> None:
    """Refuse an end that is sure to take too many substeps, since some estimator cannot rest."""
    edges = noisy * np.array(model.weights) * _edge_per_weight(model)
    shallow = model.couplings.sum(0) <= langevin.DEEP * (edges + temperature)
    restless = shallow | (timescales.settling_rates(model) == 0)
    rate = float((edges + 2 * temperature)[restless].max(initial=0))
    if end * rate > langevin.HELD_PACE * MOST_SUBSTEPS:
        raise ValueError(
            f"t = {end:g} is beyond the limit of {MOST_SUBSTEPS} substeps of Langevin dynamics: "
            f"end well before t = {langevin.HELD_PACE * MOST_SUBSTEPS / rate:.3g}"
        )


def _edge_per_weight(model: Model) -> float:
    return math.sqrt(model.order * (model.order - 1) / model.samples)


class LangevinStepper(Stepper):
    """Steps that depend on neither the end time nor what is observed, so paths share prefixes.

    To the driver, a step is all the substeps up to a pause, and `length` is that of the last.
    Within a step, Brownian motion has only k axes, so two of its states would overlap too much.
    Where states are kept, each sample therefore ends a step.
    """

    smooth = True

    def __init__(self, course: Course, temperature: float) -> None:
        model, objective = course.model, course.objective
        self.noise, self.rng = course.noise, course.rng
        (self._rank, size), self._terms = objective.couplings.shape, objective.terms
        self.time, self.length, self.evaluations, self.substeps = 0.0, 0.0, 1, 0
        self.placed = not isinstance(self.noise, NoNoise)
        self._bridge_key = int(self.rng.integers(2**63))
        each = np.zeros((langevin.ROWS, size))
        scale = math.sqrt(model.samples) * math.sqrt(model.dimension)
        weights = scale * np.abs(objective.noise_weights)  # a study may have changed them
        each[langevin.EDGE] = self.placed * weights * _edge_per_weight(model)
        each[langevin.SETTLING] = timescales.settling_rates(model)
        tied = not each[langevin.SETTLING].all()
        subspaces = model.order == 2 and (tied or model.spike_overlaps is not None)
        self._walk = walk = Walk(
            # Each estimator has three known axes, and one each for its past, a kick and a bridge.
            work=np.zeros((langevin.LAYERS, size, whole_lanes(self._rank + 6 * size))),
            each=each,
            marks=np.zeros((self._rank, size)),
            shown=np.zeros((self._rank, size)),
            above=np.zeros((self._rank, size), bool),
            small=np.zeros((size, size)),
            clock=np.zeros(1, langevin.CLOCK),
            temperature=float(temperature),
            dimension=model.dimension,
            threshold=course.threshold,
            macroscopic=min(max(_BEYOND_CHANCE * model.typical_correlation, 0.01), 0.3),
            visible_move=_WATCHED_MOVE if subspaces else _VISIBLE_MOVE,
            fineness=min(math.sqrt(math.sqrt(course.tolerance / _USUAL_TOLERANCE)), 1.0),
            literal=course.keeps_states,
        )
        self.columns = course.fitted(course.start)
        self._gradient = self._earlier = self.noise.gradient(self.columns)
        self._renewed = True  # whether the gradient is that of the columns, and not yet held
        walk.work[NOW, :, : self._rank] = self.columns[:, : self._rank]
        langevin.note_stays(0.0, walk, self._terms)
        note_sides(walk.above, self.columns, self._terms, course.threshold)

    def step(self, until: float) -> None:
        self.take_steps(until, 1, 0.0)

    def take_steps(self, until: float, most: int, leap: float) -> tuple[int, float]:
        if self._renewed:
            self._hold_gradient()
        walk = self._walk
        self._renewed = langevin.wander(walk[:], self._terms[:], float(until), self.rng)
        self.time, self.length, covered, *_, self.substeps = walk.clock.item()
        if self.substeps > MOST_SUBSTEPS:
            raise SolverError(
                f"Langevin dynamics gave up at t = {self.time:.6g}, after {MOST_SUBSTEPS} "
                "substeps: shorten the run"
            )
        self.columns = self._lifted(walk.work[NOW])
        if self._renewed:
            self._earlier, self._gradient = self._gradient, self.noise.gradient(self.columns)
            self.evaluations += 1
        return 1, covered

    def interpolate(self, back: float) -> Array:
        if not back:
            return self.columns
        # A stream of the substep's own makes this continuous in time, and leaves the path alone.
        rng = np.random.default_rng([self._bridge_key, self.substeps])
        return self._lifted(langevin.partway(1.0 - back, self._walk, self._terms, rng))

    def noise_gradient(self, columns: Array) -> Array:
        if self._renewed and columns is self.columns:
            return self._gradient
        return self.noise.observe(columns)

    def nearly_spent(self) -> bool:
        return self.substeps > DEFAULT_SUBSTEPS or self.noise.nearly_spent()

    def _hold_gradient(self) -> None:
        """Choose the axes of the next step. The spikes keep theirs, so that tiny correlations keep
        their digits. Those for the kicks are uniform, and independent of all else."""
        work, rank, noise, size = self._walk.work, self._rank, self.noise, len(self.columns)
        kicks = noise.normal_rows(size, self.rng)
        vectors = np.zeros((4, *kicks.shape))
        parts = self.columns, self._gradient, self._gradient, kicks
        for place, rows in zip(vectors, parts, strict=True):
            place[:, : rows.shape[1]] = rows
        vectors[SLOPE, :, : self._earlier.shape[1]] -= self._earlier
        vectors = vectors.reshape(4 * size, -1)
        given, kicks = vectors[: 3 * size], vectors[3 * size :]
        local = work[: SLOPE + 1].reshape(len(given), -1)
        local[:], local[:, :rank], vectors[:, :rank] = 0, given[:, :rank], 0
        scales = np.maximum(np.abs(vectors).max(1, keepdims=True), _TINY)
        vectors /= scales
        self._frame = frame = Frame(noise.dimension - rank)
        along = frame.extend(given) * scales[: len(given)]
        local[:, rank : rank + frame.size] = along[:, : frame.size]
        langevin.hold(rank + frame.size, self._walk[:])
        frame.extend(kicks)

    def _lifted(self, local: Array) -> Array:
        """From the step's axes to the noise's."""
        beside = self._frame.combine(np.ascontiguousarray(local[:, self._rank :]))
        columns = widened(beside, self.noise.rows)
        columns[:, : self._rank] = local[:, : self._rank]
        return columns
