"""What the simulation asks of an algorithm. Numerics load on use."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Protocol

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
    """Everything that a method works on: what `Method.begin` gets."""

    model: Model
    objective: Objective
    noise: Noise
    start: Array  # orthonormal rows, in the noise's compact coordinates
    rng: Generator  # the method's own stream
    tolerance: float
    threshold: float
    keeps_states: bool = False  # whether the estimators at two times will be compared

    def fitted(self, rows: Array) -> Array:
        """A padded copy, wide enough for the axes now in use."""
        from multispike.kernels.rows import widened

        return widened(rows, self.noise.rows)

    def force(self, columns: Array) -> Array:
        """P(F) at orthonormal columns: minus the Riemannian gradient, as wide as `fitted` rows."""
        from multispike.kernels.flow import motion_at

        gradient = self.noise.gradient(columns)
        return motion_at(self.fitted(columns), gradient, self.objective.terms).velocity


class Trail(NamedTuple):
    """What `kernels.recording.measure` saw of steps of equal length, which Python never saw."""

    first: int  # the number of the first step, which ended at first × length
    length: float
    measures: Array
    constraint_error: float


class Stepper(Protocol):
    """A method under way, with a clock of its own. Its steps must not depend on what is observed.

    It needs the first four attributes, `step` and `noise_gradient`.
    """

    time: float
    length: float  # of the last step
    columns: Array  # the estimators now, as padded rows
    evaluations: int  # of the force
    smooth: bool = False  # whether it can `interpolate`
    coarse: bool = False  # whether its steps are too quick for a path to have a sample of each
    traced: bool = False  # whether it leaves a `trail`, so that it need not pause to be sampled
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

    def trail(self) -> Trail | None:
        """Of the steps before the last, in the latest call of `take_steps`."""
        return None

    def interpolate(self, back: float) -> Array:
        """The columns a share `back` of the last step before its end."""
        return self.columns

    def share_since(self, time: float) -> float:
        """The share of the last step that lies after this time."""
        return min((self.time - time) / self.length, 1.0) if self.time > time else 0.0

    def at(self, time: float) -> Array:
        """The columns at a time within the last step, or now if that time is still to come."""
        return self.interpolate(self.share_since(time)) if self.time > time else self.columns

    def noise_gradient(self, columns: Array) -> Array:
        """∇f at columns that this stepper has just given out."""

    def nearly_spent(self) -> bool:
        """Whether a run that may end at any time should end now."""
        return False


class Method:
    """An algorithm and its settings. For one with fixed steps, subclass `DiscreteMethod` instead.

    Subclass this as a frozen dataclass, give it a `name`, and write `begin`, which returns a
    `Stepper`. Everything else has a default.
    """

    name: ClassVar[str]
    noises: ClassVar[tuple[str, ...]] = ()  # by default, all that keep to one tensor or have none
    ends_early: ClassVar[bool] = True  # by default, once the outcome is known

    @property
    def random(self) -> bool:
        """Whether it draws as it goes. Then its path is rough, and it never rests."""
        return False

    @property
    def counts_iterations(self) -> bool:
        """Whether its time does, in place of being the time of the flow."""
        return False

    @property
    def rough(self) -> bool:
        """Whether one point of its path says little about the next."""
        return self.random or self.counts_iterations

    @property
    def descends(self) -> bool:
        """Whether it follows the flow closely enough for the flow's traps to hold it."""
        return False

    def begin(self, course: Course) -> Stepper:
        raise TypeError(f"{type(self).__name__} needs a method begin(self, course)")

    def settled(self, model: Model, noise: str) -> Method:
        """With its defaults filled in for this model. Raises ValueError if it cannot work."""
        return self

    def horizon(self, model: Model, noise: str, natural: float) -> float:
        """The end of a default run, given the `natural` one for the flow."""
        return natural

    def budget(self, model: Model, noise: str) -> float:
        """The time beyond which a default run would be too much work."""
        return math.inf

    def remedy(self, model: Model, noise: str) -> str:
        """What lets a run go on beyond that time."""
        return "set t_end"

    def end(self, model: Model, noise: str, asked: float) -> float:
        """The end of a run that asks for this one. Raises ValueError if that is out of reach."""
        return asked

    def directions(self, model: Model) -> float | None:
        """How many directions a default run can explore, if that differs from the flow."""
        return None
