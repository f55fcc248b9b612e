"""What a fit accepts, and how it refuses the rest."""

import numpy as np
import pytest
from fitting.tensors import planted_tensor, symmetrised

import multispike as ms

ONES = np.ones((4, 4, 4))
MASKED = np.ma.masked_equal(np.where(np.arange(64).reshape(4, 4, 4) == 7, -9999, ONES), -9999)


@pytest.mark.parametrize(
    ("tensor", "rank", "message"),
    [
        (np.ones((4, 4)), 1, "eigendecomposition"),
        (np.ones((4, 5, 6)), 1, r"shape \(4, 5, 6\)"),
        (np.ones((4, 4, 4)), 5, "rank 5 exceeds"),
        (np.ones((4, 4, 4)), 0, "rank must be at least 1"),
        (np.zeros((4, 4, 4)), 1, "is zero"),
        (np.full((4, 4, 4), np.nan), 1, "NaN"),
        (np.full((4, 4, 4), -np.inf), 1, "infinity"),
        (np.einsum("i,jk", ONES[0, 0], np.tri(4) - np.tri(4).T), 1, "is zero"),
        (MASKED, 1, "masked entries.*filled"),
        ([ONES, MASKED], 1, "masked entries"),
        (np.ones((4, 4, 4), complex), 1, "real numbers"),
    ],
)
def test_bad_tensors_are_refused(tensor, rank, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ms.fit(tensor, rank=rank)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"noise": 0}, "noise must be positive"),
        ({"noise": 1, "null": [ONES] * 10}, "only one"),
        ({"null": [ONES] * 9}, "at least 10"),
        ({"null": ONES}, r"of shape \(4, 4, 4\)"),
        ({"null": 3}, "list or stack"),
        ({"null": [MASKED] * 10}, "null has masked"),
        ({"null": [np.nan * ONES] * 10}, "null tensor contains NaN"),
        ({"orthogonal": "no"}, "True or False"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ms.fit(ONES, **options)


def test_an_empty_mask_is_no_obstacle():
    assert ms.fit(np.ma.masked_invalid(ONES)).weights == pytest.approx([8])


@pytest.mark.parametrize(("weight", "noise"), [(60, 1), (6, 1), (60, 0)])
def test_as_many_observations_as_dimensions_are_refused(rng, weight, noise):
    stack = planted_tensor(10, 3, [weight])[0] + noise * rng.standard_normal((10,) * 4)
    with pytest.raises(ValueError, match=r"ambiguous.*order=3.*order=4"):
        ms.fit(stack)
    assert ms.fit(stack, 1, order=3).weights == pytest.approx([weight], abs=1.5)
    assert not ms.fit(stack, 1, order=4).significant.any()


def test_symmetric_observations_are_refused_even_without_a_signal(rng):
    with pytest.raises(ValueError, match="ambiguous"):
        ms.fit([symmetrised(each) for each in rng.standard_normal((6,) * 4)])


def test_a_noisy_tensor_of_order_4_is_not_taken_for_a_stack():
    for seed in range(30):
        assert ms.fit(planted_tensor(2 + seed % 3, 4, [100], 1, seed=seed)[0], 1).order == 4


@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
@pytest.mark.parametrize("layout", [np.float32, np.asfortranarray, lambda each: each.astype(">i2")])
def test_files_are_memory_mapped(tmp_path, rng, save, layout):
    tensor, path = layout(9 * rng.standard_normal((5, 5, 5))), tmp_path / "tensor"
    with path.open("wb") as file:
        save(file, tensor)
    opened = ms.open_tensor(path)
    assert isinstance(opened, np.memmap)
    np.testing.assert_array_equal(opened, tensor)
    path.with_name("cut").write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match="truncated"):
        ms.open_tensor(path.with_name("cut"))


def test_an_archive_of_several_arrays_needs_a_key(tmp_path):
    np.savez(tmp_path / "both.npz", tensor=np.ones((2, 2, 2)), labels=np.array([{}]))
    assert ms.open_tensor(tmp_path / "both.npz", "tensor").shape == (2, 2, 2)
    for key, message in ((None, "tensor, labels"), ("tenser", "'tensor'"), ("labels", "numbers")):
        with pytest.raises(ValueError, match=message):
            ms.open_tensor(tmp_path / "both.npz", key)
