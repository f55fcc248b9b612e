"""The clock of every discrete method, and the steps of its update rule."""

from multispike.kernels import steps
from multispike.kernels.rows import widened
from multispike.methods.discrete import DiscreteMethod
from multispike.methods.iterate import Iterate
from multispike.methods.limits import ON_GRID, steps_until
from multispike.methods.protocol import Course, SolverError, Stepper
from multispike.noise.protocol import NoNoise
from multispike.support.arrays import Array

_MOST_AT_ONCE = 10**6  # steps, so that Ctrl-C is heard
_SPARE_AXES = 64  # that random steps may open where no tensor holds the axes in place
_HELD_ARRAYS = 4  # of an `Iterate`, beside its memory
_OFF_MANIFOLD = 1e-6


class DiscreteStepper(Stepper):
    """Updates on the grid t = nη. A time off the grid gets the iterate before it, unless the method
    splits its steps."""

    def __init__(self, method: DiscreteMethod, course: Course) -> None:
        self.method, self.noise, self.rng = method, course.noise, course.rng
        self.terms, self._step = course.objective.terms, method.step_length
        self.time, self.length, self.evaluations, self._done = 0.0, 0.0, 0, 0
        self._reached = 0.0  # the time of the columns, which `time` passes between two iterates
        self.placed = not (isinstance(self.noise, NoNoise) and method.random)
        self.columns = widened(course.start)
        self.gradient = self.noise.gradient(self.columns)
        self._state = Iterate(course.model, course.start)

    def step(self, until: float) -> None:
        self.take_steps(until, 1, 0.0)

    def take_steps(self, until: float, most: int, leap: float) -> tuple[int, float]:
        length, before, done = self._step, self.time, self._done
        if whole := int(min(steps_until(until, length) - done, most, _MOST_AT_ONCE)):
            was_split = self._reached != done * length
            rest = (done + 1) * length - self._reached
            self._done += self._counted(rest, 1) if was_split else self._counted(length, whole)
            self._reached = self.time = self._done * length
        else:
            if self.method.splits_steps:
                self._counted(until - self._reached, 1)
                self._reached = until
            self.time = until
        if until - self.time < ON_GRID * length:
            self.time = until
        self.length = self.time - before
        return self._done - done, self.length

    def noise_gradient(self, columns: Array) -> Array:
        return self.noise.observe(columns) if isinstance(self.noise, NoNoise) else self.gradient

    def nearly_spent(self) -> bool:
        return self.noise.nearly_spent()

    def _counted(self, length: float, most: int) -> int:
        try:
            taken = self.updates(length, most)
        except SolverError as error:
            raise SolverError(f"at t = {self.time:.6g} {error}") from None
        self.evaluations += taken
        return taken

    def updates(self, length: float, most: int) -> int:
        """Take up to `most` steps of this length, and return how many."""
        state, noise, size = self._state, self.noise, len(self.columns)
        normal = noise.normal_rows(size, self.rng) if self.method.random else None
        state._widen(width := noise.rows)
        columns = widened(self.columns, width)
        state.columns, state.length, state.count = columns[:, :width], length, self.evaluations
        state.force = steps.force_at(columns, self.gradient, self.terms[:])[:, :width]
        state._normal = None if normal is None else normal[:, :width]
        before = state.columns.copy()  # a rule may work in place
        self.columns = state._padded(self.method.update(state))
        if not steps.constraint_error(self.columns) < _OFF_MANIFOLD:
            raise ValueError("an update must return orthonormal rows: end it with state.retract")
        state.previous, state.columns = before, self.columns[:, :width]
        carried = (_HELD_ARRAYS + len(state.memory)) * size + state.model.rank
        if not self.placed and width > carried + _SPARE_AXES:
            noise.rows = state._compress(state.model.rank)
            self.columns = widened(state.columns)
        self.gradient = noise.gradient(self.columns)
        return 1
