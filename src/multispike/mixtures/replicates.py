"""KL and its gradient on nodes that follow the students, with errors from repeating the rule."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multispike.mixtures import rules
from multispike.mixtures.chi_squared import half_chi_squared
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.divergence import Slope, kullback_leibler
from multispike.mixtures.strays import landmarks, strays
from multispike.support.arrays import Array

SCRAMBLES = 8
_STANDARD_ERRORS = 4  # with eight scrambles, one mean in 200 is further off
MOST_WORK = 2**23  # nodes of one scramble, times centres and students


class Effort(NamedTuple):
    """How hard to try. Sobol clouds start at 2·2^bits nodes, and grow until the errors are met."""

    loss_error: float
    gradient_error: float
    bits: int
    shifts: int  # of a lattice


class Mean(NamedTuple):
    value: Array
    error: float  # relative

    @property
    def spread(self) -> float:
        """The absolute error."""
        return self.error * float(np.linalg.norm(self.value))

    @classmethod
    def of(cls, replicates: Sequence[Array | float] | Array) -> "Mean":
        """The error is their whole spread, or four standard errors if that is less."""
        values, count = np.asarray(replicates), len(replicates)
        mean = values.mean(axis=0)
        size = max(float(np.abs(values).max()), math.ulp(0))  # squares of tiny values underflow
        spread, length = (float(np.linalg.norm(each / size)) for each in (values - mean, mean))
        spread *= min(1, _STANDARD_ERRORS / math.sqrt(max(count * (count - 1), 1)))
        return cls(mean, spread / max(length, math.ulp(0)))


class Integral(NamedTuple):
    rule: str
    loss: Mean
    gradient: Mean


def lattice_variants(state: Clusters) -> int:
    """Two show the error of a smooth integrand. Students far apart under a teacher crease it."""
    return rules.VARIANTS if strays(state).any() or not state.membership.any(axis=1).all() else 2


def on_lattices(state: Clusters, digits: float, variants: int) -> Integral:
    centres = _centres(state)
    slopes = [
        kullback_leibler(rules.lattice(state.teacher, centres, digits, each), state, covered=True)
        for each in range(variants)
    ]
    return Integral("lattice", *_means(np.array([_packed(each) for each in slopes]), state))


def sampled(state: Clusters, span_nodes: list[rules.Quadrature], effort: Effort) -> Integral:
    """By importance sampling. `span_nodes` are variants of a rule in the teachers' span.

    χ²/2 of the near students is a control variate, since most of it has a closed form. It makes
    small losses precise, but large ones noisy, so the estimate with the smaller spread is taken.
    """
    centres, near, bits = _centres(state), ~strays(state), effort.bits

    def control(nodes: rules.Quadrature) -> Array:
        return _packed(half_chi_squared(nodes, state, near))

    flat, on_lattice = span_nodes[0].teacher, span_nodes[0].name == "lattice"
    known = [control(each) for each in span_nodes[:2]] if on_lattice else []
    while True:
        plain, controlled = [], []
        for each in range(SCRAMBLES):
            nodes = rules.sobol(state.teacher, centres, bits, each)
            plain.append(_packed(kullback_leibler(nodes, state, covered=True)))
            exact = (
                known[each % 2]
                if on_lattice
                else control(rules.sobol(flat, centres[:, : flat.dimension], bits, each))
            )
            controlled.append(plain[-1] - control(nodes) + exact)
        result = _better(np.array(plain), np.array(controlled), state)
        excess = max(
            result.loss.error / effort.loss_error, result.gradient.error / effort.gradient_error
        )
        work = 2 ** (bits + 1) * len(centres) * (len(centres) + len(near))
        room = math.floor(math.log2(MOST_WORK / work))
        if excess <= 1 or room < 1:
            return result
        bits += min(math.ceil(2 * math.log2(min(excess, 2))), room)


def _better(plain: Array, controlled: Array, state: Clusters) -> Integral:
    (loss, gradient), (other_loss, other_gradient) = _means(plain, state), _means(controlled, state)
    if other_gradient.spread < gradient.spread:
        gradient = other_gradient
    if other_loss.value >= 0 and other_loss.spread < loss.spread:
        return Integral("chi2+sobol", other_loss, gradient)
    return Integral("sobol", loss, gradient)


def _centres(state: Clusters) -> Array:
    return np.vstack([state.teacher.means, landmarks(state)])


def _packed(slope: Slope) -> Array:
    return np.append(slope.loss, slope.gradient)


def _means(packed: Array, state: Clusters) -> tuple[Mean, Mean]:
    return Mean.of(packed[:, 0]), Mean.of(packed[:, 1:].reshape(-1, *state.offsets.shape))
