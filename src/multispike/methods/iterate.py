"""What an update rule has at hand."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from multispike.kernels import steps
from multispike.kernels.rows import widened
from multispike.methods.protocol import SolverError
from multispike.model.spiked import Model
from multispike.support.arrays import Array


class Iterate:
    """The state that `DiscreteMethod.update` gets. All its arrays have one row for each estimator.

    The rows are as long as the axes now in use. Those are the N true coordinates only for a rule
    that needs them, but inner products are always the true ones.

    Attributes:
        columns: The estimators U, at unit length.
        previous: The estimators one update ago. At the start they are `columns`.
        force: F, minus the Euclidean gradient of the risk R/N.
        memory: A dictionary for whatever the rule carries to its next update. An entry starts as
            zeros in the shape of `columns`, and arrays of that shape grow with the axes in use.
        count: The number of updates so far.
        length: The time that this update takes.
        model: The `Model`.
    """

    def __init__(self, model: Model, start: Array) -> None:
        self.model, self.count, self.length = model, 0, 0.0
        self.columns = self.previous = self.force = start
        self.memory: defaultdict[str, Any] = defaultdict(lambda: np.zeros(self.columns.shape))
        self._normal: Array | None = None

    @property
    def normal(self) -> Array:
        """A standard normal vector in N dimensions for each estimator, new at each update."""
        if self._normal is None:
            raise ValueError("a method that uses `normal` must say so: set random = True")
        return self._normal

    def project(self, vectors: ArrayLike) -> Array:
        """P: the part of `vectors` that is tangent to the Stiefel manifold at `columns`."""
        result = self._padded(vectors)
        steps.project(result, widened(self.columns))
        return result[:, : self.columns.shape[1]]

    def retract(self, rows: ArrayLike) -> Array:
        """polar: the orthonormal rows that are nearest to these."""
        result = self._padded(rows)
        if not steps.nearest(result):
            raise SolverError(NO_NEAREST_POINT)
        return result[:, : self.columns.shape[1]]

    def _padded(self, rows: ArrayLike) -> Array:
        array = np.asarray(rows)
        if array.shape != self.columns.shape:
            raise ValueError(
                f"an update must keep to the shape {self.columns.shape} of state.columns, not "
                f"{array.shape}: keep arrays from earlier updates in state.memory"
            )
        return widened(array)

    def _carried(self) -> Iterator[tuple[dict[str, Any], str]]:
        """Where the arrays are that must follow a change of axes."""
        shape = self.columns.shape
        for holder in (self.memory, vars(self)):
            names = [name for name, each in holder.items() if getattr(each, "shape", 0) == shape]
            yield from ((holder, name) for name in names)

    def _widen(self, width: int) -> None:
        if width > self.columns.shape[1]:
            for holder, name in self._carried():
                holder[name] = widened(holder[name], width)[:, :width]

    def _compress(self, rank: int) -> int:
        """Turn the axes beyond the spikes until few are in use, and return how many."""
        places = list(self._carried())
        rows = np.vstack([holder[name] for holder, name in places])
        rows = np.hstack([rows[:, :rank], np.linalg.qr(rows[:, rank:].T).R.T])
        for (holder, name), part in zip(places, np.split(rows, len(places)), strict=True):
            holder[name] = part
        return rows.shape[1]


NO_NEAREST_POINT = (
    "the estimators' next rows are linearly dependent or not finite, so no orthonormal point is "
    "nearest: use fewer estimators, add noise or shorten the step"
)
