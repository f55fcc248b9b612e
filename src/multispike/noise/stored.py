"""Noise from a whole tensor held in memory."""

import numpy as np

from multispike.kernels.recall import Memory, remember
from multispike.kernels.rows import widened
from multispike.kernels.steps import SmallTensor
from multispike.model.frame import CompletedFrame, Frame
from multispike.noise.archive import own_points
from multispike.noise.protocol import Noise
from multispike.noise.recall import RecallingNoise
from multispike.support.arrays import Array
from multispike.tensors.form import CpuForm, Form, packed_size

_RECALL_COST = 1.5  # multiply-adds for each point, and each other point or axis
_NEW_AXIS = 1e-9  # the share of a gradient outside the frame that is more than rounding
_SMALL = 2**19  # entries, which a form does not yet share out among threads
_SOON_DUE = 4  # a pass also takes the columns within this factor of the tolerance


class StoredNoise(RecallingNoise):
    """`scale` times a form, in the coordinates of `frame`, which grows to hold each gradient.

    Where reading the tensor is cheaper than recalling, or the tolerance is 0, the frame is
    completed instead, and every gradient is a pass.
    """

    def __init__(self, form: Form, frame: Frame, tolerance: float, scale: float = 1.0) -> None:
        # A pass costs about the same for every column, so it takes those that will soon be due too.
        archive = own_points(form.order, tolerance, early=_SOON_DUE)
        super().__init__(form.variables, form.order, frame.size, tolerance, archive)
        self.form, self.frame, self.scale = form, frame, scale
        self._basis: CompletedFrame | None = None

    def recollection(self, estimators: int) -> Memory | None:
        if not self._basis and not self._recall_pays():
            self._basis, self.rows = CompletedFrame(self.frame), self.form.variables
        return None if self._basis else super().recollection(estimators)

    def gradient(self, columns: Array) -> Array:
        if self.recollection(len(columns)):
            return super().gradient(columns)
        self.passes += 1
        return self.observe(columns)

    def observe(self, columns: Array) -> Array:
        return self.look_up(columns) if self._basis else super().observe(columns)

    def look_up(self, columns: Array) -> Array:
        gradients = self.form.gradient(self.lift(columns))
        return self.scale * (self._basis or self.frame).coordinates(gradients)

    def magnitudes(self, width: int) -> Array:
        spread_out = np.arange(width) >= (self.frame.size if self._basis else width)
        return np.where(spread_out, self.form.variables**-0.5, 1.0)

    def lift(self, columns: Array) -> Array:
        """The estimators in N dimensions, as padded rows."""
        return (self._basis or self.frame).combine(columns)

    def small_tensor(self) -> SmallTensor | None:
        """For a kernel to read by itself, if every gradient is a pass that one thread takes."""
        form, basis = self.form, self._basis
        if not (
            basis and isinstance(form, CpuForm) and packed_size(form.variables, form.order) < _SMALL
        ):
            return None
        return SmallTensor(form.entries, form.variables, self.scale, *basis.reflections)

    def explore(self, due: int) -> None:
        points, groups = self.archive.memory.due[:due], self.archive.memory.groups
        gradients = self.form.gradient(self.frame.combine(points))
        coordinates = self.frame.extend(gradients, _NEW_AXIS * float(np.abs(gradients).max()))
        self.rows, self.passes = self.frame.size, self.passes + 1
        remember(self.memory_for(due), groups, points, self.scale * coordinates, self.rows)

    def _recall_pays(self) -> bool:
        points = max(self.archive.memory.sizes.tolist(), default=0)
        return self.tolerance > 0 and _RECALL_COST * points * (points + self.rows) < self.form.cost


class DirectNoise(Noise):
    """`scale` times a form, in its own N coordinates."""

    def __init__(self, form: Form, scale: float) -> None:
        self.dimension = self.rows = form.variables
        self.form, self.scale, self.passes = form, scale, 0

    def gradient(self, columns: Array) -> Array:
        self.passes += 1
        return self.observe(columns)

    def observe(self, columns: Array) -> Array:
        return widened(self.scale * self.form.gradient(columns)[:, : self.rows])

    def lift(self, columns: Array) -> Array:
        return columns


def frame_of(vectors: Array) -> Frame:
    """A frame that starts with the span of these rows, in their order."""
    frame = Frame(vectors.shape[1])
    frame.extend(widened(vectors))
    return frame
