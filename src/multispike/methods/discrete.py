"""The seam for discrete methods: a dataclass of settings, and one update rule."""

from __future__ import annotations

import math
import re
from typing import TYPE_CHECKING, Any, ClassVar

from multispike.methods.limits import latest_end, require_reachable
from multispike.methods.protocol import Course, Method, Stepper
from multispike.noise.kinds import KINDS
from multispike.support.declarations import Checked
from multispike.support.validation import positive_number

if TYPE_CHECKING:
    from multispike.methods.iterate import Iterate
    from multispike.model.spiked import Model
    from multispike.support.arrays import Array


class DiscreteMethod(Checked, Method):
    """Subclass this as a frozen dataclass, and write `update`.

    The fields are the method's settings: they become columns of tables, axes of plots and part of
    saved runs. A field named `step` is the time that one update takes; without one, time counts
    iterations. Set `random = True` to use `Iterate.normal`. The method's `name` is by default that
    of its class, in snake case.

    A rule that works coordinate by coordinate gets the true coordinates of a stored or given
    tensor, and is refused on any other noise. A trial under a rotation tells which kind it is.
    """

    splits_steps: ClassVar[bool] = False  # to land on a time off its grid, instead of holding
    _fewer_steps: ClassVar[str] = "take longer steps"

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "_", cls.__name__).lower()

    def update(self, state: Iterate) -> Array:
        """The next estimators: orthonormal rows, in the shape of `state.columns`."""
        raise TypeError(f"{type(self).__name__} needs a method update(self, state)")

    @property
    def counts_iterations(self) -> bool:
        return not hasattr(self, "step")

    @property
    def step_length(self) -> float:
        """The time that one update takes."""
        return positive_number("step", getattr(self, "step", 1.0))

    def begin(self, course: Course) -> Stepper:
        from multispike.methods.stepping import DiscreteStepper

        return DiscreteStepper(self, course)

    def horizon(self, model: Model, noise: str, natural: float) -> float:
        if self.counts_iterations:
            from multispike.model.timescales import iterations

            return iterations(model)
        return self.step_length * math.ceil(min(natural / self.step_length, 1e300))

    def budget(self, model: Model, noise: str) -> float:
        return self.step_length * KINDS[noise].most_steps(model, rough=self.rough, default=True)

    def remedy(self, model: Model, noise: str) -> str:
        return f"set t_end, up to {latest_end(self.step_length, self._most_steps(model, noise))}"

    def end(self, model: Model, noise: str, asked: float) -> float:
        require_reachable(
            asked, self.step_length, self._most_steps(model, noise), self._fewer_steps
        )
        return asked

    def directions(self, model: Model) -> float | None:
        if not self.counts_iterations:
            return None
        return model.rank + model.estimators * (self.horizon(model, "lazy", 0) + 1)

    def _most_steps(self, model: Model, noise: str) -> int:
        return KINDS[noise].most_steps(model, rough=self.rough, default=False)
