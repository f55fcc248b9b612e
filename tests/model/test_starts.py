"""Stiefel sampling, compact starts and the greedy selection."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import stats

import multispike as ms
from multispike.model import starts, theory


@given(st.integers(1, 12), st.integers(0, 90), st.integers(0, 2**70))
def test_every_kind_of_start_lies_on_the_manifold(rank, spare, seed):
    model = ms.Model(rank + spare, 3, [1] * rank, 1)
    drawn = ms.sample_stiefel(model.dimension, rank, seed=seed)
    compact = starts.uniform_start(model, seed)
    chosen = starts.start_with(model, compact[:, :rank].T)
    for point in (drawn, *ms.sample_start(model, seed=seed)):
        np.testing.assert_allclose(point.T @ point / model.dimension, np.eye(rank), atol=1e-12)
    np.testing.assert_allclose(chosen @ chosen.T, np.eye(rank), atol=1e-7)
    np.testing.assert_array_equal(chosen[:, :rank], compact[:, :rank])


@pytest.mark.parametrize("dimension", [3, 4, 20, 60])
def test_both_samplers_give_every_entry_the_exact_signed_law(dimension):
    model, shape = ms.Model(dimension, 3, (1, 1, 1), 1), (dimension - 1) / 2
    full = ms.sample_stiefel(dimension, 3, seed=0, size=1500)[:, :3] / np.sqrt(dimension)
    compact = np.array([starts.uniform_start(model, seed)[:, :3] for seed in range(1500)])
    for entries in (*full.reshape(-1, 9).T, *compact.reshape(-1, 9).T):
        assert stats.kstest(entries, "beta", (shape, shape, -1, 2)).pvalue > 1e-5


def test_greedy_selection_by_hand():
    assert ms.greedy_selection([[1, 5, 0], [-9, 8, 0], [3, 0, 0]]) == [(1, 0), (0, 1)]
    assert ms.greedy_selection(np.ones((2, 2))) == [(0, 0), (1, 1)]
    assert ms.greedy_selection(np.zeros((2, 2))) == []


@given(arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(-4, 4)))
def test_each_nonzero_entry_is_beaten_by_a_selected_one_in_its_row_or_column(matrix):
    pairs, sizes = ms.greedy_selection(matrix), np.abs(matrix)
    assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs)
    for i, j in np.argwhere(matrix):
        assert any((k == i or m == j) and sizes[k, m] >= sizes[i, j] for k, m in pairs)


@pytest.mark.parametrize(("order", "pairs"), [(2, 2), (3, 1), (4, 2)])
def test_negative_correlations_count_at_even_order_only(order, pairs):
    model = ms.Model(100, order, (2, 1), 1)
    assert len(theory.predicted_pairs(model, np.array([[0.1, 0.01], [0.01, -0.1]]))) == pairs


def test_ground_energies_match_the_published_values():
    """Auffinger, Ben Arous and Černý give 1.657 at p = 3 and 1.794 at p = 4."""
    assert [round(theory.ground_energy(order), 3) for order in (3, 4)] == [-1.657, -1.794]
