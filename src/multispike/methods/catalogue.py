"""The methods and their settings. Numerics load on use, so that the command's help is quick."""

# ruff: noqa: RUF009 (`option` returns a field)
from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from multispike.methods.discrete import DiscreteMethod
from multispike.methods.limits import require_stable, steps_until
from multispike.methods.protocol import Course, Method, Stepper
from multispike.noise.kinds import KINDS, Absent, Fresh
from multispike.support.declarations import NumberOrRule, option
from multispike.support.validation import number_within, positive_number

if TYPE_CHECKING:
    from multispike.methods.iterate import Iterate
    from multispike.model.spiked import Model
    from multispike.support.arrays import Array

_STEP = "The step η, as 0.01 or 'N^(-1/2)'. Langevin dynamics can choose its own."


@dataclass(frozen=True)
class GradientFlow(Method):
    """The paper's flow (1.5), dU/dt = P(F), by a stiff solver. This is the default method."""

    name: ClassVar[str] = "gradient_flow"

    @property
    def descends(self) -> bool:
        return True

    def begin(self, course: Course) -> Stepper:
        from multispike.methods.flow import FlowStepper

        return FlowStepper(course)


class _Descent(DiscreteMethod):
    """U ← polar(U + P(η·F + √(2Tη/N)·ξ)), where T is 0 unless the method has a temperature."""

    @property
    def _temperature(self) -> float:
        return getattr(self, "temperature", 0.0)

    @property
    def _is_plain(self) -> bool:
        """A subclass may bring a rule of its own."""
        return type(self).update is _Descent.update

    def update(self, state: Iterate) -> Array:
        move = state.length * state.force
        if self._temperature:
            kick = math.sqrt(2 * self._temperature * state.length / state.model.dimension)
            move += kick * state.normal
        return state.retract(state.columns + state.project(move))

    def begin(self, course: Course) -> Stepper:
        from multispike.methods.descents import DescentStepper

        if self._is_plain:
            return DescentStepper(self, course, self._temperature)
        return super().begin(course)

    @property
    def descends(self) -> bool:
        return self._is_plain and not self.random

    def settled(self, model: Model, noise: str) -> Method:
        if self._is_plain:
            require_stable(model, self.step_length, self._temperature, noisy=KINDS[noise].landscape)
        return self


@dataclass(frozen=True)
class GradientDescent(_Descent):
    """U ← polar(U + η·P(F)) on one tensor, with η = `step`. An unstable step is refused."""

    step: NumberOrRule = option(_STEP, positive_number)


@dataclass(frozen=True)
class Langevin(_Descent):
    """The flow with Brownian motion at the `temperature` T. Its stationary law is exp(−R/T).

    Without a `step` it is that diffusion itself, followed with long steps of its own choosing at
    any N, and T = 0 is the flow. With one, it is gradient descent with Brownian kicks: the Euler
    chain. A default run ends by T·t = 100. Both settings may be rules, such as "1/M".
    """

    splits_steps: ClassVar[bool] = True
    _fewer_steps: ClassVar[str] = 'leave the step out, or use noise="stored" or "none"'
    temperature: NumberOrRule = option(
        "T, for Langevin dynamics, as 0.1 or '1/M'.", number_within, 0, 1e100
    )
    step: NumberOrRule | None = option(_STEP, positive_number, default=None)

    @property
    def random(self) -> bool:
        return bool(self.temperature)

    @property
    def _is_chain(self) -> bool:
        return self.step is not None or not self._is_plain

    def begin(self, course: Course) -> Stepper:
        if self._is_chain:
            return super().begin(course)
        if not self.temperature:
            return GradientFlow().begin(course)
        from multispike.methods.langevin import LangevinStepper

        return LangevinStepper(course, self.temperature)

    def settled(self, model: Model, noise: str) -> Method:
        return super().settled(model, noise) if self._is_chain else self

    def horizon(self, model: Model, noise: str, natural: float) -> float:
        from multispike.model.timescales import thermal_horizon

        end = min(natural, thermal_horizon(model, self.temperature))
        return super().horizon(model, noise, end) if self._is_chain else end

    def budget(self, model: Model, noise: str) -> float:
        return super().budget(model, noise) if self._is_chain else math.inf

    def remedy(self, model: Model, noise: str) -> str:
        return (DiscreteMethod if self._is_chain else Method).remedy(self, model, noise)

    def end(self, model: Model, noise: str, asked: float) -> float:
        if self._is_chain:
            return super().end(model, noise, asked)
        if self.temperature:
            from multispike.methods.langevin import require_within_reach

            require_within_reach(model, self.temperature, asked, noisy=KINDS[noise].landscape)
        return asked


@dataclass(frozen=True)
class OnlineSGD(_Descent):
    """Descent in which each `step` uses `batch` new observations, until the samples run out."""

    noises: ClassVar[tuple[str, ...]] = (Fresh.name, Absent.name)
    ends_early: ClassVar[bool] = False
    _fewer_steps: ClassVar[str] = "raise batch"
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
        if not steps_until(model.samples, self.batch):
            raise ValueError(
                f"batch {self.batch:g} exceeds the model's {model.samples:g} samples: lower it"
            )
        return super().settled(model, noise)

    def horizon(self, model: Model, noise: str, natural: float) -> float:
        return self.end(model, noise, math.inf)

    def end(self, model: Model, noise: str, asked: float) -> float:
        last = steps_until(model.samples, self.batch) * self.step
        return super().end(model, noise, min(asked, last))


@dataclass(frozen=True)
class PowerIteration(DiscreteMethod):
    """U ← polar(F). Its time counts iterations, and every estimator needs a force."""

    _fewer_steps: ClassVar[str] = 'use noise="stored"'

    def update(self, state: Iterate) -> Array:
        return state.retract(state.force)

    def settled(self, model: Model, noise: str) -> Method:
        if not all(model.weights):
            raise ValueError("power iteration needs a force on every estimator: drop zero weights")
        if KINDS[noise].silent and model.estimators > sum(snr > 0 for snr in model.snrs):
            raise ValueError(
                "without noise, power iteration has no direction for a spare estimator: "
                "give no more weights than positive snrs"
            )
        return self


METHODS: dict[str, type[Method]] = {
    each.name: each for each in (GradientFlow, GradientDescent, Langevin, OnlineSGD, PowerIteration)
}


def is_built_in(method: Method) -> bool:
    return METHODS.get(method.name) is type(method)
