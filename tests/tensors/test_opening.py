"""A sound file opens whatever its numbers, and a damaged one never does."""

import zipfile

import numpy as np
import pytest

import multispike as ms


def test_an_array_that_holds_the_signature_of_a_zip_is_still_an_array(tmp_path):
    tensor = np.zeros((3, 3, 3), np.int32)
    tensor[0, 0, 0] = 101010256
    np.save(tmp_path / "tensor.npy", tensor)
    np.testing.assert_array_equal(ms.open_tensor(tmp_path / "tensor.npy"), tensor)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_no_flipped_bit_of_an_archive_changes_the_tensor_unnoticed(tmp_path, rng, save):
    tensor, path = rng.standard_normal((2, 2, 2)), tmp_path / "tensor.npz"
    save(path, tensor)
    whole, refusals = path.read_bytes(), []
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            np.testing.assert_array_equal(ms.open_tensor(path), tensor)
        except ValueError as error:
            refusals.append(str(error))
    assert len(refusals) > tensor.nbytes
    assert all(str(path) in each for each in refusals)


def test_a_short_array_does_not_borrow_from_the_next(tmp_path):
    np.save(tmp_path / "tensor.npy", np.ones((2, 2, 2)))
    with zipfile.ZipFile(tmp_path / "tensor.npz", "w") as archive:
        archive.writestr("tensor.npy", (tmp_path / "tensor.npy").read_bytes()[:-8])
    with pytest.raises(ValueError, match="truncated"):
        ms.open_tensor(tmp_path / "tensor.npz")
