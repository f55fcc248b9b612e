"""Independent tensors that show the noise: groups of a stack's observations, or null tensors."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.linalg import null_space

from multispike.fitting.checks import Checks
from multispike.fitting.residual import ROUNDING, Residual
from multispike.kernels.monomials import weigh
from multispike.kernels.rows import widened
from multispike.support.arrays import Array
from multispike.support.resources import require_memory
from multispike.tensors.form import CpuForm
from multispike.tensors.symmetric import SymmetricTensor

FEWEST = 10  # observations or null tensors
_MOST_GROUPS = 40  # which give a standard error to within 11%
_ROOM = 2**26  # coefficients that more than the fewest groups may take
_PIECE = 2**14  # coefficients of each replicate, which stay in the cache
_CHANCE = 0.01  # of taking even noise for uneven


@dataclass(frozen=True, eq=False)
class Replicates:
    """Each row of `mixes @ parts` is an independent draw of the noise in `whole`."""

    whole: Residual
    parts: Array  # a row of coefficients each, on the scale of `whole`
    mixes: Array
    shares: Array  # of a stack's observations in each part, which is their mean less `whole`

    @classmethod
    def of_stack(cls, stack: Array, whole: Residual) -> "Replicates":
        """Groups are runs of neighbours, so that a file is read in turn."""
        count = min(len(stack), _MOST_GROUPS, max(_ROOM // whole.freedom(0), FEWEST))
        cuts = np.arange(count + 1) * len(stack) // count
        groups = [stack[first:end] for first, end in itertools.pairwise(cuts)]
        parts = _packed("the stack", groups, whole.tensor, whole.tensor.coefficients)
        shares = np.diff(cuts) / len(stack)
        return cls(whole, parts, null_space(np.sqrt(shares)[None]).T * np.sqrt(shares), shares)

    @classmethod
    def of_nulls(cls, nulls: list[Array], whole: Residual) -> "Replicates":
        parts = _packed("a null tensor", [each[None] for each in nulls], whole.tensor, 0.0)
        if not parts.any(axis=1).all():
            raise ValueError("the symmetric part of a null tensor is zero, so it shows no noise")
        return cls(whole, parts, np.eye(len(parts)), np.zeros(0))

    @functools.cached_property
    def gram(self) -> Array:
        """The inner products between the draws."""
        roots = np.ones(self.whole.freedom(0), np.float32)
        weigh(roots, self.whole.order, 0)
        gram = np.zeros((len(self.parts),) * 2)
        for first in range(0, len(roots), _PIECE):
            some = np.divide(
                self.parts[:, first : first + _PIECE], roots[first : first + _PIECE], dtype=float
            )
            gram += some @ some.T
        return self.mixes @ gram @ self.mixes.T

    @property
    def freedom(self) -> int:
        return len(self.mixes) * self.whole.freedom(0)

    @property
    def level(self) -> float:
        """The noise's standard deviation, averaged over all coordinates."""
        return math.sqrt(max(np.trace(self.gram), 0) / self.freedom)

    @property
    def are_copies(self) -> bool:
        """Whether the observations differ by no more than rounding."""
        return bool(np.trace(self.gram) <= (ROUNDING / 10) ** 2 * self.whole.tensor.square)

    def look_even(self) -> bool:
        """Whether the noise passes for Gaussian noise of one size in every direction.

        Draws of that are all but orthogonal, and equally long: John's test of sphericity.
        """
        count = len(self.gram)
        spread = count * np.vdot(self.gram, self.gram) / np.trace(self.gram) ** 2 - 1
        if self.freedom * spread / 2 > special.chdtri(count * (count + 1) / 2 - 1, _CHANCE):
            return False
        return not Checks(self.whole.like(self.mixed(self.mixes[0])), 0).objection

    def mixed(self, amounts: Array) -> Array:
        return amounts.astype(np.float32) @ self.parts

    def images(self, rows: Array) -> Array:
        """Entry (g, j) is the vector P(u, …, u, ·) for part g and row j."""
        size, order = self.whole.dimension, self.whole.order
        form, points = CpuForm(order, size, self.whole.tensor.threads), widened(rows)
        images = np.empty((len(self.parts), *rows.shape))
        for image, part in zip(images, self.parts, strict=True):
            form.load(part)
            image[:] = form.gradient(points)[:, :size] / order
        return images

    def weights(self, influence: Array, rows: Array) -> Array:
        """Entry (g, j) is what part g would add to the weight of the spike along row j."""
        return np.tensordot(self.images(rows), influence, ((1, 2), (1, 2)))

    def errors(self, weights: Array) -> Array:
        """The standard deviation over the draws, for each column of `weights`."""
        return np.sqrt(np.mean((self.mixes @ weights) ** 2, axis=0))


def _packed(name: str, groups: list[Array], whole: SymmetricTensor, less: Array | float) -> Array:
    shape = len(groups), len(whole.coefficients)
    remedy = "fit one tensor, such as the mean, with noise="
    require_memory(f"measuring the noise from {shape[0]} tensors", 4 * math.prod(shape), remedy)
    parts = np.empty(shape, np.float32)
    for part, group in zip(parts, groups, strict=True):
        tensor = SymmetricTensor.mean_of(name, group, whole.threads)
        ratio = tensor.scale / whole.scale if tensor.coefficients.any() else 0
        if ratio > 1e20:  # beyond float32
            raise ValueError(f"{name} holds entries over 1e20 times those of the tensor to fit")
        np.subtract(ratio * tensor.coefficients, less, out=part)
    return parts
