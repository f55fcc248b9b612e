"""What a descent did, and how to save and draw it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from multispike.files import storage
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.mixture import Mixture
from multispike.support.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PLAIN_FIELDS = ("losses", "long_steps", "owners", "coordinates", "basis", "weights", "rule")
_BEST_FIELDS = ("owner", "offsets", "weights")


class Ending(StrEnum):
    """Why a descent ended: it met its "target" loss, "stalled", or used up its "budget"."""

    TARGET = "target"
    STALLED = "stalled"
    BUDGET = "budget"


@dataclass(frozen=True, eq=False)
class Descent:
    """The path is held in the span of the means, so its size does not grow with the dimension."""

    losses: Array  # (T,): KL at each loss-and-gradient call
    long_steps: Array  # (T,): whether a Polyak step followed each call
    owners: Array  # (T, n): each student's nearest teacher
    coordinates: Array  # (T, n, k): its offset from that teacher, in `basis`
    basis: Array  # (k, d), orthonormal
    weights: Array  # (T, n)
    best: Clusters  # the iterate with the lowest loss
    stop: Ending
    rule: str  # of the lowest loss: "lattice", "chi2" (the stand-in), "chi2+sobol" or "sobol"
    provenance: dict[str, Any] = field(default_factory=dict)  # of a loaded descent

    @property
    def teacher(self) -> Mixture:
        return self.best.teacher

    @property
    def student(self) -> Mixture:
        return self.best.student

    @cached_property
    def means(self) -> Array:
        """(T, n, d): the students' means at each call."""
        return self.teacher.means[self.owners] + self.coordinates @ self.basis

    @cached_property
    def distances(self) -> Array:
        """(T,): ‖μ − μ*‖ at each call."""
        return np.linalg.norm(self.coordinates, axis=(1, 2))

    def save(self, path: storage.Location) -> None:
        """Write an .npz file that `multispike.load` reads. It appears whole or not at all."""
        fields = {name: getattr(self, name) for name in (*_PLAIN_FIELDS, "stop", "provenance")}
        fields |= {f"best_{name}": getattr(self.best, name) for name in _BEST_FIELDS}
        fields |= {"teacher_means": self.teacher.means, "teacher_weights": self.teacher.weights}
        storage.save(path, "descent", fields)

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Descent":
        teacher = Mixture(fields.pop("teacher_means"), fields.pop("teacher_weights"))
        best = Clusters(teacher, *(fields.pop(f"best_{name}") for name in _BEST_FIELDS))
        fields.update(best=best, stop=Ending(fields["stop"]))
        return cls(**fields)

    def plot(
        self, path: storage.Location | None = None, ax: "Axes | Sequence[Axes] | None" = None
    ) -> "Figure":
        """Draw the loss and the paths of the means, and save the figure if a path is given.

        One `ax` takes the loss alone, and a pair takes both panels.
        """
        from multispike.plots.descents import plot_descent

        return plot_descent(self.losses, self.long_steps, self.means, self.teacher.means, path, ax)

    def __repr__(self) -> str:
        return (
            f"<Descent of {self.weights.shape[1]} students in {len(self.losses)} calls "
            f"({self.stop}): lowest loss {self.losses.min():.3g}>"
        )
