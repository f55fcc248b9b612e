"""Students far from every teacher, and where their share of the loss lies."""

import numpy as np

from multispike.mixtures.accurate import log_sum
from multispike.mixtures.clusters import Clusters
from multispike.support.arrays import Array

STRAY_DISTANCE = 1.5
_LOST_DEPTH = 7.0  # standard deviations


def distances(state: Clusters) -> Array:
    return np.sqrt(np.square(state.offsets).sum(1))


def strays(state: Clusters) -> Array:
    return distances(state) > STRAY_DISTANCE


def depths(state: Clusters) -> Array:
    """How far each student stands beyond the point where its density overtakes the teacher's.

    Before that point, a student's share of the loss is quadratic in its weight, and past it linear.
    """
    lead = np.log(state.weights) - log_sum(state.teacher.log_terms(state.means))
    return lead / np.maximum(distances(state), STRAY_DISTANCE / 2)


def lost(state: Clusters) -> Array:
    """Strays so far out that each adds just its weight to the loss, and needs no nodes."""
    return strays(state) & (depths(state) > _LOST_DEPTH)


def landmarks(state: Clusters) -> Array:
    """The points, beside the teachers, around which the loss must be integrated.

    They are each student at some distance, and the point where it overtakes the teacher. If that
    lies beyond twice its offset, the peak of p²/p*, the peak takes its place.
    """
    lengths = distances(state)
    chosen = (lengths > STRAY_DISTANCE / 2) & ~lost(state)
    means, offsets = state.means[chosen], state.offsets[chosen]
    onward = np.clip(-depths(state)[chosen] / lengths[chosen], -1, 1)
    apart = np.abs(onward) * lengths[chosen] > STRAY_DISTANCE / 2
    return np.vstack([means, (means + onward[:, None] * offsets)[apart]])
