"""What the simulation asks of an algorithm. Numerics load on use."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol, runtime_checkable

if TYPE_CHECKING:
    from numpy.random import Generator

    from multispike.model.objective import Objective
    from multispike.model.spiked import Model
    from multispike.noise.protocol import Noise
    from multispike.support.arrays import Array


class SolverError(RuntimeError):
    """The method cannot continue at the accuracy asked for. This says nothing about recovery."""


@dataclass(frozen=True, eq=False)
class Course:
    """Everything that a method works on."""

    model: Model
    objective: Objective
    noise: Noise
    start: Array  # orthonormal rows, in the noise's compact coordinates
    rng: Generator  # the method's own stream
    tolerance: float
    threshold: float

    def fitted(self, rows: Array) -> Array:
        """A padded copy, wide enough for the axes now in use."""
        from multispike.kernels.rows import widened

        return widened(rows, self.noise.rows)

    def force(self, columns: Array) -> Array:
        """P(F) at orthonormal columns: minus the Riemannian gradient, as wide as `fitted` rows."""
        from multispike.kernels.flow import motion_at

        gradient = self.noise.gradient(columns)
        return motion_at(self.fitted(columns), gradient, self.objective.terms).velocity


class Stepper(Protocol):
    """A method under way. Its steps must not depend on what is observed."""

    time: float
    length: float  # of the last step
    columns: Array  # the estimators now, as padded rows
    evaluations: int  # of the force
    smooth: bool = False  # whether it can `interpolate`
    placed: bool = True  # whether the columns keep their place in the noise's axes

    def step(self, until: float) -> None:
        """Move on. Only a `smooth` stepper may pass `until`, the next time that is wanted."""

    def take_steps(self, until: float, most: int, leap: float) -> tuple[int, float]:
        """Take up to `most` steps, and return how many and the time that they covered.

        The last is the first that reaches `until`, takes a correlation across the threshold, is
        longer than `leap` times the time so far, or leaves the stepper nearly spent.
        """
        self.step(until)
        return 1, self.length

    def interpolate(self, back: float) -> Array:
        """The columns a share `back` of the last step before its end."""
        return self.columns

    def noise_gradient(self, columns: Array) -> Array:
        """∇f at columns that this stepper has just given out."""

    def nearly_spent(self) -> bool:
        """Whether a run that may end at any time should end now."""
        return False


@runtime_checkable
class Method(Protocol):
    """An algorithm and its settings. Subclass this as a frozen dataclass, and write `begin`."""

    name: ClassVar[str]
    noises: ClassVar[tuple[str, ...]] = ("lazy", "asymptotic", "stored", "given", "none")
    counts_iterations: ClassVar[bool] = False  # in place of the time of the flow
    ends_early: ClassVar[bool] = True  # by default, once the outcome is known

    @property
    def random(self) -> bool:
        """Whether it draws as it goes. Then its path is rough, and it never rests."""
        return False

    def begin(self, course: Course) -> Stepper: ...

    def settled(self, model: Model, noise: str) -> Method:
        """With its defaults filled in for this model. Raises ValueError if it cannot work."""
        return self

    def horizon(self, model: Model, noise: str, natural: float) -> float:
        """The end of a default run, given the `natural` one for the flow."""
        return natural

    def end(self, model: Model, noise: str, asked: float) -> float:
        """The end of a run that asks for this one. Raises ValueError if that is out of reach."""
        return asked

    def directions(self, model: Model) -> float | None:
        """How many directions a default run can explore, if that differs from the flow."""
        return None
