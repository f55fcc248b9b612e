"""The loss as a fixed function, in the few dimensions that matter."""

from functools import cached_property

import numpy as np

from multispike.mixtures import rules
from multispike.mixtures.chi_squared import flattened, half_chi_squared
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.divergence import Slope, curvature, kullback_leibler, strays
from multispike.mixtures.mixture import Mixture
from multispike.support.arrays import Array

_STAND_IN_REACH, _STAND_IN_LOSS = 4.0, 0.1


class Landscape:
    """The loss around `state`, with frozen nodes. Work with `start`, and `lift` the results.

    Gradients lie in the span of the means, so beyond three dimensions `start` is the state in a
    basis of that span, of at most n + m − 1 axes. The first `span` of them hold the teachers.
    """

    def __init__(self, state: Clusters, digits: float, variant: int = 0) -> None:
        self.original, self.digits, self.variant = state, digits, variant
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
        self._sampled = teacher.dimension > rules.LATTICE_DIMENSIONS

    @cached_property
    def rule(self) -> rules.Rule:
        return rules.rule_for(self.start.teacher, self.digits, self.variant)

    @cached_property
    def _flat(self) -> tuple[rules.Rule, Mixture]:
        teacher = flattened(self.start.teacher, self.span)
        return rules.rule_for(teacher, self.digits, self.variant), teacher

    def slope(self, state: Clusters) -> Slope:
        """For descents. Beyond three dimensions χ²/2 stands in for KL, as long as it is small."""
        if self._sampled and np.linalg.norm(state.offsets, axis=1).max() < _STAND_IN_REACH:
            stand_in = half_chi_squared(*self._flat, state)
            if stand_in.loss < _STAND_IN_LOSS:
                return stand_in
        return kullback_leibler(self.rule, state)

    def true_slope(self, state: Clusters) -> Slope:
        """KL itself. Where it must be sampled, only its difference from χ²/2 is, if that helps."""
        if not self._sampled or strays(state).any():
            return kullback_leibler(self.rule, state)
        main = half_chi_squared(*self._flat, state)
        rest = kullback_leibler(self.rule, state, beyond_chi_squared=True)
        loss, gradient = main.loss + rest.loss, main.gradient + rest.gradient
        return main._replace(loss=loss, gradient=gradient, rule="chi2+sobol")

    def hessian(self, state: Clusters) -> Array:
        """In the original coordinates."""
        within, beyond = curvature(self.rule, state)
        if not self.basis.size:
            return within
        lifting = np.kron(np.eye(len(beyond)), self.basis)
        complement = np.eye(self.basis.shape[1]) - self.basis.T @ self.basis
        return lifting.T @ within @ lifting + np.kron(beyond, complement)

    def lift(self, vectors: Array) -> Array:
        return vectors @ self.basis if self.basis.size else vectors

    def lift_state(self, state: Clusters) -> Clusters:
        return Clusters(self.original.teacher, state.owner, self.lift(state.offsets), state.weights)
