"""All the strong spikes of a large tensor of order 3 at once.

Added one at a time, each would take about ten passes over the tensor, and more if they are close.
"""

import math

import numpy as np
from scipy.linalg import eig, eigh

from multispike.fitting.floors import Floor, rounding_floor
from multispike.fitting.refinement import cancelling, own_gains, refine
from multispike.fitting.residual import Residual, Spikes, unit
from multispike.support.arrays import Array

_SMALLEST = 64  # dimensions; below this, the saving is under a few milliseconds
_MOST = 12  # spikes, whose core takes a pass at 91 points
_STEPS = 16  # a start that is right needs about five
_CLOSE = 4e-4  # noise variances per dimension: 2% of the distance by which noise moves a spike
_CLEAR = 2.0  # floors, by which the fit must be beyond any smaller one


def strong_fits(whole: Residual, floor: Floor, rng: np.random.Generator, most: int) -> list[Spikes]:
    """Fits of 1, 2, … spikes, of which the last is finished and plainly supported; or none."""
    if whole.order != 3 or whole.dimension < _SMALLEST:
        return []
    basis = _outlying_directions(whole)
    if not 1 < len(basis) <= _MOST:
        return []
    basis = np.linalg.qr(np.vstack([basis, whole.trace]).T).Q.T  # which leans to weak spikes too
    rows = _separated(*_compressed(whole, basis, floor), rng)
    if len(rows) < 2:
        return []
    fits = [spikes := refine(whole, rows, min(most, _STEPS), _CLOSE * whole.dimension)]
    # No fewer spikes can come closer to these than their unfolding's least singular value.
    cosines, weights = spikes.rows @ spikes.rows.T, spikes.weights
    least = np.linalg.eigvals(np.outer(weights, weights) * cosines**2 @ cosines).real.min()
    clear = _CLEAR * max(floor(len(spikes), spikes.missed), rounding_floor(spikes))
    if least < clear**2 or not spikes.converged or cancelling(spikes, 3):
        return []
    values = cosines**3 @ weights
    while len(spikes) > 1:  # so the smaller fits need not be the best of their size
        gains = own_gains(spikes, 3)
        rows, values = (np.delete(each, gains.argmin(), axis=0) for each in (spikes.rows, values))
        weights = np.linalg.solve((rows @ rows.T) ** 3, values)
        fits.insert(0, spikes := Spikes(rows, weights, spikes.missed + gains.min()))
    return fits


def _outlying_directions(whole: Residual) -> Array:
    """The eigenvectors beyond Marchenko and Pastur's edge, in a sample of the unfolding."""
    gram, size = whole.sampled_gram().astype(np.float32), whole.dimension
    values, vectors = eigh(gram, subset_by_index=(size - _MOST - 1, size - 1), check_finite=False)
    bulk = max((np.trace(gram) - values.sum()) / (size - len(values)), 1e-5 * values[-1])
    edge = (1 + math.sqrt(size / len(whole.unfolding.sample))) ** 2
    return vectors.T[values > 1.02 * edge * bulk].astype(float)


def _compressed(whole: Residual, basis: Array, floor: Floor) -> tuple[Array, Array]:
    """T(b, c, ·) for each pair of an orthonormal basis, in one pass; and that basis. It spans those
    of the given directions in which the tensor holds more than noise."""
    first, second = np.triu_indices(len(basis))
    images = np.empty((len(basis), *basis.shape))
    images[first, second] = images[second, first] = whole.contract(basis[first] + basis[second])[1]
    own = images.diagonal().T / 4
    images = (images - own[:, None] - own) / 2  # by polarisation
    core = (images @ basis.T).reshape(-1, len(basis))
    _, sizes, turn = np.linalg.svd(core, full_matrices=False)
    # Noise gives so small a core singular values below `len(basis)` of its standard deviations, and
    # the floor is about 1.7√N of those.
    noise = floor(len(basis), whole.taken.missed - sizes @ sizes) / math.sqrt(whole.dimension)
    turn = turn[sizes > len(basis) * noise]
    return turn @ np.tensordot(turn, images, 1), turn @ basis


def _separated(images: Array, basis: Array, rng: np.random.Generator) -> Array:
    """Jennrich's algorithm: two slices of the tensor in this basis are both diagonal in the spikes'
    dual vectors b, and T(b, b, ·) lies along a spike. No rows if their eigenvalues are not real."""
    for slices in rng.standard_normal((3 * (len(basis) > 1), 2, len(basis))) @ basis:
        ratios, duals = eig(images @ slices[0], images @ slices[1])
        rows = np.einsum("ijn,ir,jr->rn", images, duals.real, duals.real)
        if not ratios.imag.any() and rows.any(axis=1).all():
            return unit(rows)
    return basis[:0]
