"""The loss as a fixed function, in the few dimensions that matter."""

import numpy as np

from multispike.mixtures import replicates, rules
from multispike.mixtures.chi_squared import flattened, half_chi_squared
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.divergence import Slope, curvature, kullback_leibler
from multispike.mixtures.mixture import Mixture
from multispike.mixtures.strays import distances
from multispike.support.arrays import Array

_STAND_IN_REACH, _STAND_IN_LOSS = 4.0, 0.1


class Landscape:
    """The loss around `state`, with frozen nodes. Work with `start`, and `lift` the results.

    Gradients lie in the span of the means, so beyond three dimensions `start` is the state in a
    basis of that span, of at most n + m − 1 axes. The first `span` of them hold the teachers.
    """

    def __init__(self, state: Clusters, digits: float) -> None:
        self.original, self.digits = state, digits
        centres = state.teacher.means - state.teacher.weights @ state.teacher.means
        self.basis, self.span = np.eye(0), state.teacher.dimension
        offsets = state.offsets
        if self.span > rules.LATTICE_DIMENSIONS:
            _, sizes, axes = np.linalg.svd(centres, full_matrices=False)
            self.span = max(int((sizes > 1e-12 * sizes[0]).sum()), 1)
            self.basis = np.linalg.qr(np.vstack([axes[: self.span], offsets]).T).Q.T
            centres, offsets = centres @ self.basis.T, offsets @ self.basis.T
        teacher = Mixture(centres, state.teacher.weights)
        self.start = Clusters(teacher, state.owner, offsets, state.weights)
        self.sampled = teacher.dimension > rules.LATTICE_DIMENSIONS
        self.nodes = rules.quadrature(teacher, digits)
        flat = flattened(teacher, self.span)
        self.span_nodes = [rules.quadrature(flat, digits, each) for each in range(rules.VARIANTS)]

    def slope(self, state: Clusters) -> Slope:
        """What descents steer by. Beyond three dimensions that is χ²/2, as long as it is small."""
        if self.sampled and distances(state).max() < _STAND_IN_REACH:
            stand_in = half_chi_squared(self.span_nodes[0], state)
            if stand_in.loss < _STAND_IN_LOSS:
                return stand_in
        return kullback_leibler(self.nodes, state)

    def true_slope(self, state: Clusters, effort: replicates.Effort) -> replicates.Integral:
        """KL itself, on nodes that follow the students."""
        if self.sampled:
            return replicates.sampled(state, self.span_nodes, effort)
        return replicates.on_lattices(state, self.digits, effort.shifts)

    def hessian(self, state: Clusters, nodes: rules.Quadrature | None = None) -> Array:
        """In the original coordinates."""
        within, beyond = curvature(nodes or self.nodes, state)
        if not self.basis.size:
            return within
        lifting = np.kron(np.eye(len(beyond)), self.basis)
        complement = np.eye(self.basis.shape[1]) - self.basis.T @ self.basis
        return lifting.T @ within @ lifting + np.kron(beyond, complement)

    def lift(self, vectors: Array) -> Array:
        return vectors @ self.basis if self.basis.size else vectors

    def lift_state(self, state: Clusters) -> Clusters:
        return Clusters(self.original.teacher, state.owner, self.lift(state.offsets), state.weights)
