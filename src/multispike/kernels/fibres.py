"""The fibres T[head, :] of a tensor, from its form's coefficients."""

from multispike.kernels.compiler import allocating_kernel
from multispike.kernels.lanes import prefetch
from multispike.kernels.linear import Index
from multispike.kernels.symmetric import stretch
from multispike.support.arrays import Array

_LINE = 16  # float32 coefficients in a cache line


@allocating_kernel
def gather(fibres: Array, coefficients: Array, heads: Array, factors: Array, counts: Array) -> None:
    """fibres[h, k] is factors[h] times the coefficient of the monomial that joins k to the sorted
    heads[h]. counts[d, n] is the number of monomials of degree d in n variables."""
    order = len(counts) - 1
    for row in range(len(heads)):
        head, factor = heads[row], factors[row]
        for place in range(order - 1):
            base, low, high = stretch(head, place, counts)
            # The next heads read the neighbours of these scattered coefficients.
            for k in range(low + row % _LINE, high, _LINE):
                prefetch(coefficients, base + counts[Index(order - place), Index(k)] + 2 * _LINE)
            for k in range(Index(low), Index(high)):
                fibres[row, k] = (
                    factor * coefficients[Index(base + counts[Index(order - place), k])]
                )
        base, _, high = stretch(head, order - 1, counts)
        for k in range(Index(high)):
            fibres[row, k] = factor * coefficients[Index(base) + k]
