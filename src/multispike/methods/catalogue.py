"""The methods and their settings. Numerics load on use, so that the command's help is quick."""

# ruff: noqa: RUF009 (`option` returns a field)
from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from multispike.methods.protocol import Course, Method, Stepper
from multispike.support.declarations import Checked, NumberOrRule, option
from multispike.support.validation import number_within, positive_number

if TYPE_CHECKING:
    from multispike.model.spiked import Model

_STEP = "The step η. Langevin dynamics has a default."
_ITERATIONS = 50  # of a default power iteration; at order 2, which converges slowly, ten times more


@dataclass(frozen=True)
class GradientFlow(Method):
    """The paper's flow (1.5)."""

    name: ClassVar[str] = "gradient_flow"

    def begin(self, course: Course) -> Stepper:
        from multispike.methods.flow import FlowStepper

        return FlowStepper(course)


class _Discrete(Checked, Method):
    """What the four discrete methods share."""

    _remedy: ClassVar[str] = "take longer steps"

    @property
    def _step(self) -> float | None:
        return getattr(self, "step", None)

    def begin(self, course: Course) -> Stepper:
        from multispike.methods.discrete import DiscreteStepper

        return DiscreteStepper(course, self._step, getattr(self, "temperature", None))

    def settled(self, model: Model, noise: str) -> Method:
        from multispike.methods.limits import require_stable

        noisy = noise not in ("none", "fresh")
        require_stable(model, self._step or 0, getattr(self, "temperature", 0), noisy=noisy)
        return self

    def horizon(self, model: Model, noise: str, natural: float) -> float:
        from multispike.methods.limits import most_steps

        most = most_steps(model, noise, rough=self.random, default=True)
        step = self._step or 1.0
        return step * math.ceil(min(natural / step, most))

    def end(self, model: Model, noise: str, asked: float) -> float:
        from multispike.methods.limits import most_steps, require_reachable

        most = most_steps(model, noise, rough=self.random or self.counts_iterations)
        require_reachable(asked, self._step or 1.0, most, self._remedy)
        return asked


@dataclass(frozen=True)
class GradientDescent(_Discrete):
    """U ← polar(U + η·P(F)), on one tensor."""

    name: ClassVar[str] = "gradient_descent"
    step: NumberOrRule = option(_STEP, positive_number)


@dataclass(frozen=True)
class Langevin(_Discrete):
    """Gradient descent with Brownian kicks. As η → 0, its stationary law is exp(−R/T)."""

    name: ClassVar[str] = "langevin"
    _remedy: ClassVar[str] = 'take a longer step, use noise="stored" or "none"'
    temperature: NumberOrRule = option(
        "T, for Langevin dynamics, as 0.1 or '1/M'.", number_within, 0, 1e100
    )
    step: NumberOrRule | None = option(_STEP, positive_number, default=None)

    @property
    def random(self) -> bool:
        return bool(self.temperature)

    def settled(self, model: Model, noise: str) -> Method:
        from multispike.methods.limits import langevin_step

        if self.step is not None:
            return super().settled(model, noise)
        return replace(self, step=langevin_step(model, self.temperature, noisy=noise != "none"))


@dataclass(frozen=True)
class OnlineSGD(_Discrete):
    """Each step uses `batch` new observations, until the model's samples run out."""

    name: ClassVar[str] = "online_sgd"
    noises: ClassVar[tuple[str, ...]] = ("fresh", "none")
    ends_early: ClassVar[bool] = False
    _remedy: ClassVar[str] = "raise batch"
    step: NumberOrRule = option(_STEP, positive_number)
    batch: NumberOrRule = option(
        "Observations in each step of online SGD.", positive_number, default=1
    )

    @property
    def random(self) -> bool:
        return True

    def begin(self, course: Course) -> Stepper:
        noise = math.sqrt(course.model.samples) / math.sqrt(self.batch)
        return super().begin(replace(course, objective=course.objective.scaled(noise=noise)))

    def settled(self, model: Model, noise: str) -> Method:
        if not self._steps(model):
            raise ValueError(
                f"batch {self.batch:g} exceeds the model's {model.samples:g} samples: lower it"
            )
        return super().settled(model, noise)

    def horizon(self, model: Model, noise: str, natural: float) -> float:
        return self.end(model, noise, math.inf)

    def end(self, model: Model, noise: str, asked: float) -> float:
        return super().end(model, noise, min(asked, self._steps(model) * self.step))

    def _steps(self, model: Model) -> float:
        from multispike.methods.discrete import steps_until

        return steps_until(model.samples, self.batch)


@dataclass(frozen=True)
class PowerIteration(_Discrete):
    """U ← polar(F). Its time counts iterations."""

    name: ClassVar[str] = "power_iteration"
    counts_iterations: ClassVar[bool] = True
    _remedy: ClassVar[str] = 'use noise="stored"'

    def settled(self, model: Model, noise: str) -> Method:
        if not all(model.weights):
            raise ValueError("power iteration needs a force on every estimator: drop zero weights")
        if noise == "none" and model.estimators > sum(snr > 0 for snr in model.snrs):
            raise ValueError(
                "without noise, power iteration has no direction for a spare estimator: "
                "give no more weights than positive snrs"
            )
        return self

    def horizon(self, model: Model, noise: str, natural: float) -> float:
        return float(_ITERATIONS * (10 if model.order == 2 else 1))

    def directions(self, model: Model) -> float:
        return model.rank + model.estimators * (self.horizon(model, "lazy", 0) + 1)


METHODS: dict[str, type[Method]] = {
    each.name: each for each in (GradientFlow, GradientDescent, Langevin, OnlineSGD, PowerIteration)
}
