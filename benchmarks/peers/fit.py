"""The strongest short programs we could write for the spikes of a symmetric tensor of order 3.

Both are told the rank, trust the symmetry, and judge nothing. Both start from the top eigenspace of
the unfolding, and end with `passes` steps on the whole tensor.
"""

import numpy as np
from scipy.linalg import eigh
from tensorly.decomposition import parafac


def power_iteration(tensor, rank, passes, precision):
    """Deflated power iteration on the core, then on all spikes at once. Assumes orthogonality."""
    basis, core = compress(tensor, rank, precision)
    rng, found = np.random.default_rng(0), []
    for _ in range(rank):
        starts = unit(rng.standard_normal((rank, 10)))
        for _ in range(10):
            starts = unit(images(core, starts))
        weights = (starts * images(core, starts)).sum(0)
        found.append(best := starts[:, weights.argmax()])
        core = core - weights.max() * np.einsum("i,j,k", best, best, best)
    spikes = basis @ np.transpose(found)
    for _ in range(passes):
        spikes = unit(images(tensor, spikes))
    return spikes


def compressed_als(tensor, rank, passes, precision):
    """TensorLy's alternating least squares on the core, then the same update on the whole."""
    basis, core = compress(tensor, rank, precision)
    factors = parafac(core, rank, n_iter_max=1000, tol=1e-7, linesearch=True, random_state=0)[1]
    spikes = unit(basis @ factors[0])
    for _ in range(passes):
        spikes = unit(images(tensor, spikes) @ np.linalg.inv((spikes.T @ spikes) ** 2))
    return spikes


def compress(tensor, rank, precision):
    """The unfolding's top eigenvectors, and the tensor in that basis. Symmetry halves the work."""
    size = len(tensor)
    diagonal = tensor[range(size), range(size)]
    gram = diagonal.T @ diagonal / 2
    for first in range(0, size, 10):
        slabs = [tensor[i, i + 1 :] for i in range(first, min(first + 10, size))]
        rows = np.concatenate(slabs, dtype=precision)
        gram += rows.T @ rows
    basis = eigh(gram, subset_by_index=(size - rank, size - 1))[1]
    return basis, np.tensordot(basis.T, along(tensor, basis) @ basis, 1)


def along(tensor, columns):
    """Entry (i, r, j) is T(i, j, column r). Slab by slab in cache beats one thin product."""
    return (tensor[:, None] @ np.ascontiguousarray(columns.T)[:, :, None])[..., 0]


def images(tensor, spikes):
    return np.einsum("irj,jr->ir", along(tensor, spikes), spikes)


def unit(columns):
    return columns / np.linalg.norm(columns, axis=0)
