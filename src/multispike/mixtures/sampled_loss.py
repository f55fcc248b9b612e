"""KL alone beyond three dimensions, quickly enough to report it along a descent.

Its integrand δ − log(1 + δ) is close to a multiple of δ², whose mean is χ², which has a closed form
off the teachers' span. So the integrand is regressed on 1 and δ², and only the residual is sampled.
"""

import math
from collections.abc import Iterator

import numpy as np

from multispike.mixtures import rules
from multispike.mixtures.accurate import log_sum, log_tail
from multispike.mixtures.chi_squared import half_chi_squared
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.divergence import density_ratio
from multispike.mixtures.replicates import MOST_WORK, SCRAMBLES, Mean
from multispike.mixtures.strays import STRAY_DISTANCE, distances, landmarks, lost, strays
from multispike.support.arrays import Array

_FIRST_NODES = 1024  # of each scramble, about
_FEWEST_POINTS = 32  # around each centre, in each scramble
_CONTROL_REACH = 2.5  # the χ² of a student further out says little about its KL


def sampled_loss(state: Clusters, span_nodes: rules.Quadrature, error: float) -> tuple[float, str]:
    """KL to this relative `error` within a fixed budget, and the name of the rule that gave it.

    `span_nodes` are a rule in the teachers' span.
    """
    flat = span_nodes.teacher
    groups = _controlled_groups(state, flat.dimension)
    centres = _centres(state, groups[-1])
    signs = np.random.default_rng(0).choice((-1.0, 1.0), centres.shape)  # a cloud for each centre

    def half_chi_squares(nodes: rules.Quadrature) -> list[float]:
        return [half_chi_squared(nodes, state, group).loss for group in groups]

    on_lattice = span_nodes.name == "lattice"
    known = np.ones((SCRAMBLES, 1 + len(groups)))
    if on_lattice:
        known[:, 1:] = half_chi_squares(span_nodes)
    count = 2 + len(groups)
    sums, products = np.zeros((count, len(centres), SCRAMBLES)), np.zeros((count, count))
    first, bits = 0, int(math.log2(max(_FIRST_NODES / len(centres), _FEWEST_POINTS)))
    while True:
        for points in _further_points(state.teacher.dimension, first, bits, len(centres)):
            values = _integrands(state, groups, centres, signs[:, None, None] * points)
            sums += values.sum(-1)
            products += np.tensordot(values, values, ((1, 2, 3), (1, 2, 3)))
        for each in range(0 if on_lattice else SCRAMBLES):
            inside = rules.sobol(flat, centres[:, : flat.dimension], bits - 1, each)
            known[each, 1:] = half_chi_squares(inside)
        first, by_centre = 2**bits, sums.sum(-1)
        # Each centre has a fixed number of nodes, so only the variation around it matters.
        slopes = _slopes(products - by_centre @ by_centre.T / (SCRAMBLES * first))
        means = sums.sum(1).T / first
        losses = means[:, 0] + state.weights[lost(state)].sum()
        plain, controlled = Mean.of(losses), Mean.of(losses - (means[:, 1:] - known) @ slopes)
        better = controlled.value >= 0 and controlled.spread < plain.spread
        loss, rule = (controlled, "chi2+sobol") if better else (plain, "sobol")
        work = 2 ** (bits + 1) * len(centres) * (len(centres) + len(state.weights))
        if loss.error <= error or work > MOST_WORK:
            return float(loss.value), rule
        bits += 1


def _controlled_groups(state: Clusters, span: int) -> list[Array]:
    """The students in each δ²: the near ones, and those with the strays that `span` nodes reach."""
    near, inside = ~strays(state), np.linalg.norm(state.offsets[:, :span], axis=1)
    wider = (distances(state) < _CONTROL_REACH) & (inside <= STRAY_DISTANCE) & ~lost(state) | near
    return [near] if (wider == near).all() else [near, wider]


def _centres(state: Clusters, controlled: Array) -> Array:
    """Half the nodes lie around the teachers. Some must lie at the peaks of δ², or the regression
    would miss the part of χ² that KL does not share."""
    peaks = (state.means + state.offsets)[controlled & (distances(state) > STRAY_DISTANCE / 2)]
    others, teachers = np.vstack([landmarks(state), peaks]), state.teacher.means
    return np.vstack([np.tile(teachers, (max(len(others) // len(teachers), 1), 1)), others])


def _further_points(dimension: int, first: int, bits: int, centres: int) -> Iterator[Array]:
    """Each scramble's Sobol points from `first` to 2^bits, as pieces [scramble, point, axis]."""
    clouds = [rules.cloud(dimension, max(bits, rules.SOBOL_BITS), k) for k in range(SCRAMBLES)]
    size = max(rules.PIECE // (SCRAMBLES * centres), 1)
    for at in range(first, 2**bits, size):
        yield np.stack([cloud[at : min(at + size, 2**bits)] for cloud in clouds])


def _integrands(state: Clusters, groups: list[Array], centres: Array, moves: Array) -> Array:
    """The loss, 1 and each group's δ²/2, weighted, as [integrand, centre, scramble, point].

    The loss leaves out the weight of lost students, which no node sees.
    """
    nodes = (centres[:, None, None] + moves).reshape(-1, moves.shape[-1])
    crowding = rules.crowding(centres, centres, moves.reshape(len(centres), -1, moves.shape[-1]))
    rule, stray = rules.Rule.on(state.teacher, [(nodes, crowding.ravel())]), ~groups[0]
    near_part, logs = density_ratio(rule, state, groups[0])
    shares = np.exp(logs[stray])
    delta = near_part + shares.sum(0)
    loss, low = log_tail(np.maximum(delta, -0.5)), delta < -0.5
    loss[low] = delta[low] - log_sum(logs[:, low])
    loss -= shares[lost(state)[stray]].sum(0)
    squares = [np.square(near_part + shares[group[stray]].sum(0)) / 2 for group in groups]
    values = np.zeros((2 + len(groups), len(nodes)))
    values[:, rule.seen] = rule.weights * np.array([loss, np.ones_like(loss), *squares])
    return values.reshape(-1, *moves.shape[:-1])


def _slopes(products: Array) -> Array:
    """Of the first integrand on the others, by least squares. Their sizes differ by any factor."""
    sizes = np.sqrt(np.abs(products.diagonal()[1:]))
    scales = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 0)
    correlations = scales[:, None] * products[1:, 1:] * scales
    return scales * np.linalg.lstsq(correlations, scales * products[1:, 0], rcond=1e-8)[0]
