"""Noise from a whole tensor held in memory."""

import numpy as np

from multispike.frame import Frame
from multispike.kernels.monomials import monomial_count
from multispike.noise.form import Form
from multispike.noise.recall import RecallingNoise
from multispike.rows import widened
from multispike.validation import Array


class StoredNoise(RecallingNoise):
    """`scale` times a form, seen in the coordinates of `frame`, which grows to hold each gradient.

    With tolerance 0 every gradient reads the tensor.
    """

    def __init__(self, form: Form, frame: Frame, tolerance: float, scale: float = 1.0) -> None:
        super().__init__(form.order, tolerance)
        self.form, self.frame, self.scale = form, frame, scale
        self.rows, self.passes = frame.size, 0
        self._recalls = tolerance > 0
        self._pass_cost = monomial_count(form.variables, form.order) + 6 * form.variables**2

    def gradient(self, columns: Array) -> Array:
        return super().gradient(columns) if self._recalls else self._read(columns)

    def observe(self, columns: Array) -> Array:
        if self._recalls:
            return super().observe(columns)
        return self.scale * self.frame.coordinates(self.form.gradient(self.frame.combine(columns)))

    def explore(self, columns: Array, missed: Array) -> None:
        # A pass costs about the same for every column, so take those that will soon be due too.
        points = columns[missed > max(self.tolerance / 4, 2 * self.jitter) ** 2]
        gradients = self._read(points)
        for point, gradient in zip(points, gradients, strict=True):
            recalled, pivot = self.append_point(point[None])
            self.append_response((gradient - recalled) / pivot)
        # On a small tensor and a long path, recalling ends up dearer than reading.
        self._recalls = self.count * (self.count / 2 + 2 * self.rows) < self._pass_cost

    def _read(self, columns: Array) -> Array:
        gradients = self.form.gradient(self.frame.combine(columns))
        self.frame.extend(gradients, tolerance=1e-9 * float(np.abs(gradients).max()))
        self.rows, self.passes = self.frame.size, self.passes + 1
        return self.scale * self.frame.coordinates(gradients)


def frame_of(vectors: Array) -> Frame:
    """A frame that starts with the span of these rows, in their order."""
    frame = Frame(vectors.shape[1])
    frame.extend(widened(vectors))
    return frame
