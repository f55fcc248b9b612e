"""Settle the options for a model: choose the noise, and refuse what cannot work.

The choice rests on the model and the method alone. Were it to follow the path, only the runs that
wander would be redrawn, and an ensemble would lean towards recovery.
"""

from dataclasses import replace

from multispike.kernels.monomials import monomial_count
from multispike.methods.protocol import Method
from multispike.model.spiked import Model
from multispike.model.timescales import noise_times
from multispike.noise.asymptotic import smallest_dimension
from multispike.noise.lazy import core_bytes
from multispike.simulation.options import SMALLEST_NOISE_TOLERANCE, Options

# An estimator that wanders for the noise time τ explores about this many times p·√τ directions, at
# the default tolerances.
_DIRECTIONS = 8.5
_AFFORDABLE_CORE = 4e8  # bytes
_AFFORDABLE_TENSOR = 2e8  # coefficients, for a method that reads them at every step


def default_noise(model: Model, method: Method) -> str:
    """Exact noise wherever a default run is sure to afford it, and wherever nothing else serves."""
    if "fresh" in method.noises:
        return "fresh"
    large = model.order > 2 and model.dimension >= smallest_dimension(model.estimators)
    if method.random and monomial_count(model.dimension, model.order) <= _AFFORDABLE_TENSOR:
        return "stored"
    return "asymptotic" if large and (method.random or not lazy_is_sure(model, method)) else "lazy"


def lazy_is_sure(model: Model, method: Method) -> bool:
    """Whether its core stays affordable even if every estimator is lost to the default horizon."""
    wandering = model.rank + _DIRECTIONS * model.order * (noise_times(model) ** 0.5).sum()
    directions = min(round(method.directions(model) or wandering), model.dimension)
    if monomial_count(directions, model.order) > _AFFORDABLE_CORE:  # spares counting the padding
        return False
    return core_bytes(directions, model.order) <= _AFFORDABLE_CORE


def settled(model: Model, options: Options) -> Options:
    """With the noise named and the method's defaults filled in."""
    if not isinstance(model, Model):
        raise TypeError(f"model must be a multispike.Model, not {type(model).__name__}")
    options = options.for_model(model)
    method = options.method
    noise = default_noise(model, method) if options.noise == "auto" else options.noise
    if noise not in method.noises:
        named = " or ".join(f'"{each}"' for each in method.noises if each != "given")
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
    least = smallest_dimension(model.estimators)
    if noise == "asymptotic" and (model.order == 2 or model.dimension < least):
        raise ValueError(
            f"asymptotic noise needs order 3 or more and, for {model.estimators} estimators, a "
            f'dimension of at least {least}: use noise="lazy" or "stored", which are exact'
        )
    if options.t_end is not None:
        options.method.end(model, noise, options.t_end)
    return options
