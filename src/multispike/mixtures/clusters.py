"""Students grouped by their nearest teacher."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

from multispike.mixtures.mixture import Mixture
from multispike.support.arrays import Array


@dataclass(frozen=True, eq=False)
class Clusters:
    """A student mixture, held as offsets from its teachers, which absolute means would round."""

    teacher: Mixture
    owner: Array  # (n,): the teacher of each student
    offsets: Array  # (n, d): uᵢ = μᵢ − μ*ℓ
    weights: Array  # (n,): πᵢ

    @property
    def means(self) -> Array:
        return self.teacher.means[self.owner] + self.offsets

    @property
    def student(self) -> Mixture:
        return Mixture(self.means, self.weights)

    @property
    def membership(self) -> Array:
        """(m, n): whether each student belongs to each teacher."""
        return np.arange(len(self.teacher.weights))[:, None] == self.owner

    @property
    def cluster_weights(self) -> Array:
        """π̂ℓ."""
        return self.membership @ self.weights

    @property
    def excess(self) -> Array:
        """π̂ℓ/π*ℓ − 1, summed exactly."""
        pairs = zip(self.membership, self.teacher.weights, strict=True)
        return np.array([math.fsum([*self.weights[own], -true]) / true for own, true in pairs])

    @property
    def mismatch(self) -> float:
        """Δ = max |π̂ℓ/π*ℓ − 1|."""
        return float(np.abs(self.excess).max())

    @property
    def averaging(self) -> Array:
        """(m, n): the map A to Σπᵢuᵢ/π*ℓ. Its kernel is the ravine's tangent space."""
        return self.membership * self.weights / self.teacher.weights[:, None]

    @property
    def cluster_offsets(self) -> Array:
        """μ̄ℓ − μ*ℓ, or zero for a teacher without students."""
        totals = np.maximum(self.cluster_weights, math.ulp(0))
        return self.membership * self.weights @ self.offsets / totals[:, None]

    @property
    def bias(self) -> float:
        """Σ π̂ℓ‖μ̄ℓ − μ*ℓ‖²."""
        return float(self.cluster_weights @ np.square(self.cluster_offsets).sum(1))

    @property
    def dispersion(self) -> float:
        """D = Σ πᵢ‖μᵢ − μ̄ℓ‖²."""
        return float(self.weights @ np.square(self.centred().offsets).sum(1))

    def centred(self) -> "Clusters":
        """Without the bias: each cluster's mean on its teacher."""
        return self.at(self.offsets - self.cluster_offsets[self.owner])

    def rebalanced(self) -> "Clusters":
        """With the weights π̄ᵢ = πᵢπ*ℓ/π̂ℓ, which match the teacher's."""
        self.require_students()
        return replace(self, weights=self.weights / (1 + self.excess)[self.owner])

    def require_students(self) -> None:
        for orphan in np.flatnonzero(~self.membership.any(axis=1)):
            raise ValueError(
                f"teacher {orphan} has no student, since none is nearest to it, so the rebalanced "
                "weights and the ravine are undefined: add or move a student, or descend first"
            )

    def at(self, offsets: Array) -> "Clusters":
        return replace(self, offsets=offsets)

    def regrouped(self) -> "Clusters":
        """With each student under its nearest teacher."""
        owner, centres = cdist(self.means, self.teacher.means).argmin(axis=1), self.teacher.means
        return Clusters(
            self.teacher, owner, self.offsets + (centres[self.owner] - centres[owner]), self.weights
        )


def check_teacher(teacher: Mixture) -> None:
    if not isinstance(teacher, Mixture):
        raise TypeError(f"teacher must be a Mixture, not {type(teacher).__name__}")
    coincident = np.argwhere(squareform(pdist(teacher.means) < 1e-8))
    if coincident.size:
        first, second = coincident[0]
        raise ValueError(
            f"teachers {first} and {second} coincide: merge them and add their weights"
        )


def clusters(teacher: Mixture, student: Mixture) -> Clusters:
    """Group the students by nearest teacher. A teacher may get none."""
    check_teacher(teacher)
    if not isinstance(student, Mixture):
        raise TypeError(f"student must be a Mixture, not {type(student).__name__}")
    if student.dimension != teacher.dimension:
        raise ValueError(
            f"the teacher has dimension {teacher.dimension} but the student {student.dimension}"
        )
    owner = cdist(student.means, teacher.means).argmin(axis=1)
    return Clusters(teacher, owner, student.means - teacher.means[owner], student.weights)
