"""Each kind of noise, declared once with its traits, its limits and its factory.

The rest of the package reads these, and never asks for a name. Numerics load on use, so that the
command's help is quick.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from multispike.model.frame import Frame
    from multispike.model.spiked import Model
    from multispike.noise.protocol import Noise
    from multispike.support.arrays import Array
    from multispike.tensors.form import Form

_CHAIN_STEPS, _TENSOR_STEPS = 10**9, 10**7
_DEFAULT_SHARE = 0.01  # of those limits, which a default run may use
_DEFAULT_READS = 2e11  # coefficients that a default run may read from a tensor
# A rough path needs a point for each estimator and step, at a cubic cost.
_ROUGH_POINTS, _DEFAULT_ROUGH_POINTS = 3000, 2000
_BEYOND_THE_START = 2  # points to spare
# The limits of asymptotic noise, which `benchmarks/bias.py` measures. With half as many dimensions
# for each axis of the spikes and the start, four estimators recover 0.09 too seldom.
_DIMENSIONS_PER_AXIS = 5
# A true lost estimator has slowed to half its pace in the limit by a noise time of 0.5 to 0.9 times
# N^(2/3), and then comes to rest. That is also how the gap at the edge of its Hessian scales.
_SLOWING = 0.5
_TRUSTED_WITHIN_HORIZON = 30  # noise time, at any N


@dataclass(frozen=True, eq=False)
class Request:
    """What one run asks of a kind of noise."""

    model: Model
    seed: int
    rows: int  # the axes that the start uses
    tolerance: float  # ε
    memory_limit: float
    random: bool  # whether the method is
    rough: bool  # whether one point of its path says little about the next
    # For a whole tensor:
    frame: Callable[[], Frame] | None  # where the start's axes lie; None asks for true coordinates
    tensor: ArrayLike | None
    device: str
    threads: int


class NoiseKind(ABC):
    name: ClassVar[str]
    landscape: ClassVar[bool] = True  # one tensor for the whole run, which is part of the risk
    whole: ClassVar[bool] = False  # all of it is held on a device, so it has true coordinates
    renewed: ClassVar[bool] = False  # another tensor at every step
    supplied: ClassVar[bool] = False  # by the caller, as an array in place of a name

    @property
    def silent(self) -> bool:
        return not (self.landscape or self.renewed)

    @abstractmethod
    def make(self, request: Request) -> Noise: ...

    def refusal(self, model: Model) -> str | None:
        """Why this kind cannot serve the model, with a remedy."""
        return None

    def trusted_times(self, model: Model) -> Array | None:
        """For each estimator, the time t up to which it may be lost, if there is a limit."""
        return None

    def most_steps(self, model: Model, *, rough: bool, default: bool) -> int:
        """Of a discrete method, in a run that names its end or in a `default` run."""
        most = _TENSOR_STEPS if self.landscape else _CHAIN_STEPS
        return math.ceil(_DEFAULT_SHARE * most) if default else most


class _Explored(NoiseKind):
    """Drawn where the path goes."""

    def most_steps(self, model: Model, *, rough: bool, default: bool) -> int:
        if not rough:
            return super().most_steps(model, rough=rough, default=default)
        points = _DEFAULT_ROUGH_POINTS if default else _ROUGH_POINTS
        return max(points // model.estimators - _BEYOND_THE_START, 1)


class Lazy(_Explored):
    name = "lazy"

    def make(self, request: Request) -> Noise:
        from multispike.model.starts import Stream, stream
        from multispike.noise.lazy import LazyNoise

        model, rng = request.model, stream(request.seed, Stream.NOISE)
        limits = request.tolerance, request.memory_limit, request.random
        return LazyNoise(model.dimension, model.order, model.rank, request.rows, rng, *limits)


class Asymptotic(_Explored):
    name = "asymptotic"

    def make(self, request: Request) -> Noise:
        from multispike.model.starts import Stream, stream
        from multispike.noise.asymptotic import AsymptoticNoise

        model, rng = request.model, stream(request.seed, Stream.NOISE)
        limits = request.tolerance, request.memory_limit, request.random
        return AsymptoticNoise(model.dimension, model.order, request.rows, rng, *limits)

    def refusal(self, model: Model) -> str | None:
        least = _DIMENSIONS_PER_AXIS * (model.rank + model.estimators)
        if model.order > 2 and model.dimension >= least:
            return None
        return (
            f"asymptotic noise needs order 3 or more, and for these spikes and estimators a "
            f'dimension of at least {least}: use noise="lazy" or "stored", which are exact'
        )

    def trusted_times(self, model: Model) -> Array:
        import numpy as np

        from multispike.model.timescales import noise_times

        within = np.minimum(noise_times(model), _TRUSTED_WITHIN_HORIZON)
        longest = np.maximum(within, _SLOWING * model.dimension ** (2 / 3))
        with np.errstate(divide="ignore", over="ignore"):
            return longest * math.sqrt(model.samples) / np.array(model.weights)


class Stored(NoiseKind):
    name = "stored"
    whole = True

    def make(self, request: Request) -> Noise:
        from multispike.noise.stored import DirectNoise, StoredNoise

        form, scale, device = self._tensor(request)
        noise: Noise = DirectNoise(form, scale)
        if request.frame:
            noise = StoredNoise(
                form, request.frame(), request.tolerance * (not request.rough), scale
            )
        noise.device = device
        return noise

    def most_steps(self, model: Model, *, rough: bool, default: bool) -> int:
        from multispike.kernels.monomials import monomial_count

        most = super().most_steps(model, rough=rough, default=default)
        reads = monomial_count(model.dimension, model.order)
        return math.ceil(min(most, _DEFAULT_READS / reads)) if rough and default else most

    def _tensor(self, request: Request) -> tuple[Form, float, str]:
        """The noise as a packed form, the factor that scales it, and the name of its device."""
        from multispike.model.starts import noise_key

        form, device = self._empty_form(request)
        form.draw(noise_key(request.seed))
        return form, 1.0, device

    def _empty_form(self, request: Request) -> tuple[Form, str]:
        from multispike.tensors.device import empty_form

        size = request.model.dimension, request.model.order
        return empty_form(*size, request.device, request.threads, given=self.supplied)


class Given(Stored):
    name = "given"
    supplied = True

    def _tensor(self, request: Request) -> tuple[Form, float, str]:
        from multispike.support.arrays import real_valued
        from multispike.tensors.symmetric import SymmetricTensor

        assert request.tensor is not None
        dense = real_valued("noise", request.tensor)
        if dense.shape != (shape := (request.model.dimension,) * request.model.order):
            raise ValueError(f"noise must have shape {shape} for this model, not {dense.shape}")
        form, device = self._empty_form(request)
        tensor = SymmetricTensor.mean_of("noise", dense[None])
        form.load(tensor.coefficients)
        return form, tensor.scale, device


class Fresh(NoiseKind):
    name = "fresh"
    landscape = False
    renewed = True

    def make(self, request: Request) -> Noise:
        from multispike.model.starts import Stream, stream
        from multispike.noise.memoryless import FreshNoise

        model, rng = request.model, stream(request.seed, Stream.NOISE)
        return FreshNoise(model.dimension, request.rows, model.order, rng)


class Absent(NoiseKind):
    name = "none"
    landscape = False

    def make(self, request: Request) -> Noise:
        from multispike.noise.protocol import NoNoise

        return NoNoise(request.model.dimension, request.rows)


KINDS: dict[str, NoiseKind] = {
    each.name: each for each in (Lazy(), Asymptotic(), Stored(), Given(), Fresh(), Absent())
}
AUTO = "auto"


def noise_names() -> list[str]:
    """Those that a caller may ask for."""
    return [AUTO, *(name for name, kind in KINDS.items() if not kind.supplied)]


def name_of(noise: str | ArrayLike) -> str:
    """The kind that a caller's `noise` stands for."""
    from multispike.support.validation import one_of

    return one_of("noise", noise, noise_names()) if isinstance(noise, str) else Given.name
