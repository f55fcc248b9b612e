"""The ravine of the rebalanced loss, and the tube, annulus and core around it."""

from dataclasses import dataclass

import numpy as np

from multispike.mixtures.clusters import Clusters, clusters
from multispike.mixtures.divergence import curvature
from multispike.mixtures.landscape import Landscape
from multispike.mixtures.mixture import Mixture
from multispike.support.validation import positive_number

_NEWTON_STEPS = 50


@dataclass(frozen=True, eq=False)
class Location:
    """What `locate` returns: a student's `projection` on the ravine, its `distance` from there, and
    whether it lies `in_tube`, `in_core` or, between the two, `in_annulus`."""

    projection: Clusters  # y: the point of the ravine with the student's tangential part
    distance: float  # from the student to y
    in_tube: bool  # distance ≤ τ·D(y)^(3/2)
    in_core: bool  # D(y) ≤ κ·Δ^(2/3)

    @property
    def in_annulus(self) -> bool:
        return self.in_tube and not self.in_core


def locate(teacher: Mixture, student: Mixture, *, tau: float = 1.0, kappa: float = 1.0) -> Location:
    """Where a student stands relative to the ravine. The paper leaves τ and κ unspecified."""
    tau, kappa = positive_number("tau", tau), positive_number("kappa", kappa)
    state = clusters(teacher, student)
    state.require_students()
    landscape = Landscape(state, digits=8)
    projection = landscape.lift_state(onto_ravine(landscape, landscape.start))
    distance = float(np.linalg.norm(state.offsets - projection.offsets))
    dispersion = projection.dispersion
    in_core = dispersion <= kappa * state.mismatch ** (2 / 3)
    return Location(projection, distance, distance <= tau * dispersion**1.5, in_core)


def onto_ravine(landscape: Landscape, state: Clusters) -> Clusters:
    """Newton steps across the tangent space, until the rebalanced gradient has no normal part."""
    point = state.rebalanced()
    rows = point.averaging / np.linalg.norm(point.averaging, axis=1, keepdims=True)
    point = point.at(point.offsets - rows.T @ rows @ point.offsets)
    normals = np.kron(rows, np.eye(point.teacher.dimension))
    for _ in range(_NEWTON_STEPS):
        stiffness = normals @ curvature(landscape.nodes, point)[0] @ normals.T
        pull = normals @ landscape.slope(point).gradient.ravel()
        move = (np.linalg.solve(stiffness, pull) @ normals).reshape(point.offsets.shape)
        point = point.at(point.offsets - move)
        if np.linalg.norm(move) <= 1e-12 * np.linalg.norm(state.offsets):
            return point
    raise ValueError("the student is too far from the optimum for the ravine to reach it")
