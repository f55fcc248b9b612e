import numpy as np
import pytest
from scipy.linalg import polar, solve_triangular

from multispike.kernels import linear, steps
from multispike.kernels.rows import widened
from multispike.model.frame import Frame
from multispike.tensors.form import CpuForm


def test_rows_that_are_not_padded_are_refused():
    bare, padded = np.ones((3, 3)), widened(np.ones((3, 3)))
    frame = Frame(3)
    assert frame.extend(padded)[0, 0] == pytest.approx(3**0.5)
    for call in (
        lambda: frame.coordinates(bare),
        lambda: frame.extend(bare),
        lambda: linear.dot(padded, 0, bare, 0),
        lambda: linear.add_product(padded, 1.0, padded, bare, (0, 3), (0, 3)),
        lambda: CpuForm(3, 3).gradient(bare),
    ):
        with pytest.raises(ValueError, match="padded"):
            call()


@pytest.mark.parametrize("size", [1, 7, 8, 37])
def test_triangular_solves_match_scipy(rng, size):
    factor, targets = np.tril(rng.random((size, size))) + size * np.eye(size), rng.random((3, size))
    solution, middle = widened(0 * targets), size // 3
    for first, end in ((0, middle), (middle, size)):
        linear.solve_lower(solution, widened(factor), targets, first, end)
    np.testing.assert_allclose(
        solution[:, :size].T, solve_triangular(factor, targets.T, lower=True)
    )
    solution = widened(targets)
    linear.solve_transposed(widened(factor), size, solution)
    np.testing.assert_allclose(solution[:, :size].T, solve_triangular(factor.T, targets.T))


@pytest.mark.parametrize("scales", [(1, 1, 1), (1e30, 1e29, 1e31), (1, 1e-3, 1e-6)])
def test_the_retraction_is_the_polar_factor(rng, scales):
    rows = np.array(scales)[:, None] * rng.standard_normal((3, 11))
    columns = widened(rows)
    assert steps.nearest(columns)
    np.testing.assert_allclose(columns[:, :11], polar(rows)[0], atol=1e-8)
