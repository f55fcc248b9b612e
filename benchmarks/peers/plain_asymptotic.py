"""Asymptotic noise in plain NumPy and BLAS, behind the same protocol."""

import math

import numpy as np
from scipy.linalg.blas import dtrsm

from multispike.kernels.rows import widened, with_room
from multispike.noise.protocol import Noise


class PlainNoise(Noise):
    def __init__(self, dimension, order, rows, rng, tolerance):
        self.dimension, self.order, self.rng, self.tolerance = dimension, order, rng, tolerance
        self.first, self.rows, self.passes, self.count = rows, rows, 0, 0
        self.length = math.sqrt(order * (dimension - rows))  # of a draw, along its own axis
        self.points, self.draws = np.zeros((0, 0)), np.zeros((0, rows))  # draws on the first axes
        self.factor = np.zeros((0, 0))  # Cholesky factor of the kernel on the points

    def gradient(self, columns):
        field, missed = self._field(columns)
        if missed.max() <= self.tolerance**2:
            return field
        for column in columns[missed > self.tolerance**2]:
            self._add(widened(column[None], self.rows)[0, : self.rows] / np.linalg.norm(column))
        self.passes += 1
        return self._field(columns)[0]

    def observe(self, columns):
        return self._field(columns)[0]

    def _field(self, columns):
        n, degree, padded = self.count, self.order - 1, widened(columns, self.rows)
        if not n:
            return np.zeros(padded.shape), np.ones(len(padded))
        u, points = padded[:, : self.rows], self.points[:n, : self.rows]
        cosines = u @ points.T
        lower = cosines ** (degree - 1)
        basis = _solve(self.factor, lower * cosines)
        responses = self.order * self.dimension / self.length * u[:, self.first :]
        memory = _solve(self.factor, responses, transposed=True)
        field = np.hstack([basis @ self.draws, self.length * basis])
        field += degree * (lower * memory) @ points
        missed = 1 - np.square(basis).sum(1) / np.square(u).sum(1) ** degree
        return widened(field, padded.shape[1]), missed

    def _add(self, point):
        n, basis = self.count, np.zeros(0)
        if n:
            powers = (self.points[:n, : self.rows] @ point) ** (self.order - 1)
            basis = _solve(self.factor, powers[None])[0]
        pivot = math.sqrt(max(1 - basis @ basis, 0) + (self.tolerance / 10) ** 2)
        draw = math.sqrt(self.order) * self.rng.standard_normal(self.first)
        self.rows, self.count, self.draws = self.rows + 1, n + 1, np.vstack([self.draws, draw])
        self.factor = np.pad(self.factor, (0, 1)).copy("F")
        self.factor[n] = [*basis, pivot]
        self.points = with_room(self.points, n + 1, self.rows)
        self.points[n, : len(point)] = point


def _solve(triangle, rows, transposed=False):
    return dtrsm(1, triangle, rows.T, lower=True, trans_a=transposed).T
