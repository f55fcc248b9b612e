import numpy as np
import pytest
from scipy import stats

import multispike as ms
from multispike.paper.claims.tensor.unfolding import unfolding_correlation


@pytest.mark.parametrize(("dimension", "order"), [(12, 3), (5, 4)])
def test_the_bidiagonal_model_has_the_law_of_a_dense_unfolding(rng, dimension, order):
    model = ms.Model(dimension, order, (0.7,), "3 N^(p/2-1)")
    matrices = rng.standard_normal((1000, dimension, dimension ** (order - 1))) / model.samples**0.5
    matrices[:, 0, 0] += 0.7 * dimension**0.5
    dense = np.abs(np.linalg.eigh(matrices @ matrices.mT)[1][:, 0, -1])
    assert stats.ks_2samp(dense, [unfolding_correlation(model, rng) for _ in dense]).pvalue > 1e-3


def test_at_large_dimension_it_gives_the_limiting_overlap(rng):
    found = unfolding_correlation(ms.Model(1e8, 3, (1,), "2 N^0.5"), rng)
    assert found**2 == pytest.approx(1 - 1 / 2**2, abs=2e-3)
