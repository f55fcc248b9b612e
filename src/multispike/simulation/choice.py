"""Settle the options for a model: choose the noise, and refuse what cannot work.

The choice rests on the model and the method alone. Were it to follow the path, only the runs that
wander would be redrawn, and an ensemble would lean towards recovery.
"""

from dataclasses import replace

from multispike.kernels.monomials import monomial_count
from multispike.methods.catalogue import Langevin, is_built_in
from multispike.methods.isotropy import is_isotropic
from multispike.methods.protocol import Method
from multispike.model.spiked import Model
from multispike.model.timescales import noise_times
from multispike.noise.kinds import AUTO, KINDS, Asymptotic, Lazy, Stored
from multispike.noise.lazy import core_bytes
from multispike.simulation.options import SMALLEST_NOISE_TOLERANCE, Options

# An estimator that wanders for the noise time τ explores about this many times p·√τ directions, at
# the default tolerances.
_DIRECTIONS = 8.5
_AFFORDABLE_CORE = 4e8  # bytes
_AFFORDABLE_TENSOR = 2e8  # coefficients, for a method that reads them at every step
# Langevin dynamics without a step promises a quick run, and takes up to 450 passes. It keeps the
# larger bound only at dimensions where asymptotic noise is at its worst.
_QUICK_TENSOR, _SMALL_DIMENSION = 5e6, 100
# At small N, power iteration often converges to an eigenvector of the noise, which the limit lacks.
_SMALLEST_FOR_ITERATIONS = 1000


def default_noise(model: Model, method: Method, isotropic: bool = True) -> str:
    """Exact noise wherever a default run is sure to afford it, and wherever nothing else serves."""
    if renewed := [name for name in method.noises if KINDS[name].renewed]:
        return renewed[0]
    if (method.random or not isotropic) and _tensor_is_affordable(model, method):
        return Stored.name
    too_small = method.counts_iterations and model.dimension < _SMALLEST_FOR_ITERATIONS
    if too_small or KINDS[Asymptotic.name].refusal(model):
        return Lazy.name
    return Asymptotic.name if method.random or not lazy_is_sure(model, method) else Lazy.name


def _tensor_is_affordable(model: Model, method: Method) -> bool:
    long_steps = isinstance(method, Langevin) and method.step is None
    quick = long_steps and model.dimension > _SMALL_DIMENSION
    most = _QUICK_TENSOR if quick else _AFFORDABLE_TENSOR
    return monomial_count(model.dimension, model.order) <= most


def lazy_is_sure(model: Model, method: Method) -> bool:
    """Whether its core stays affordable even if every estimator is lost to the default horizon."""
    wandering = model.rank + _DIRECTIONS * model.order * (noise_times(model) ** 0.5).sum()
    directions = min(round(method.directions(model) or wandering), model.dimension)
    if monomial_count(directions, model.order) > _AFFORDABLE_CORE:  # spares counting the padding
        return False
    return core_bytes(directions, model.order) <= _AFFORDABLE_CORE


def treats_directions_alike(model: Model, method: Method) -> bool:
    return is_built_in(method) or is_isotropic(method, model)


def settled(model: Model, options: Options) -> Options:
    """With the noise named and the method's defaults filled in."""
    if not isinstance(model, Model):
        raise TypeError(f"model must be a multispike.Model, not {type(model).__name__}")
    options = options.for_model(model)
    method = options.method
    isotropic = treats_directions_alike(model, method)
    noise = default_noise(model, method, isotropic) if options.noise == AUTO else options.noise
    if not isotropic and not KINDS[noise].whole:
        raise ValueError(
            f"{method.name} works coordinate by coordinate, and {noise} noise has no true "
            'coordinates: pass noise="stored" or your own tensor, at a dimension that fits'
        )
    if noise not in (usable := method.noises or [k for k in KINDS if not KINDS[k].renewed]):
        named = " or ".join(f'"{each}"' for each in usable if not KINDS[each].supplied)
        raise ValueError(f"{method.name} cannot use {noise} noise: leave noise out, or use {named}")
    options = replace(options, noise=noise, method=method.settled(model, noise))
    if options.device == "gpu" and not options.stored:
        raise ValueError(
            f'device="gpu" places a stored tensor, but noise is "{noise}": '
            'pass noise="stored", or leave device out'
        )
    exact = options.stored and options.noise_tolerance == 0
    if options.noise_tolerance < SMALLEST_NOISE_TOLERANCE and not exact:
        raise ValueError(
            f"noise_tolerance must be between {SMALLEST_NOISE_TOLERANCE:g} and 0.1, or 0 for a "
            f"stored tensor, not {options.noise_tolerance:g}"
        )
    if refusal := options.kind.refusal(model):
        raise ValueError(refusal)
    if options.t_end is not None:
        options.method.end(model, noise, options.t_end)
    return options
