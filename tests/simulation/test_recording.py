"""What a run keeps on request."""

import numpy as np
import pytest
from helpers import own_arrays
from matplotlib.figure import Figure

import multispike as ms
from multispike.model import reference

MODEL = ms.Model(12, 3, (2, 1), 5)


def test_the_states_give_the_two_time_correlation_of_the_dense_path(tmp_path):
    arrays, times = own_arrays(MODEL), np.linspace(0, 2, 9)
    ms.simulate(MODEL, times=times, keep_states=True, **arrays).save(tmp_path / "run.npz")
    states, dense = (
        ms.load(tmp_path / "run.npz").states,
        reference.path(MODEL, *arrays.values(), times),
    )
    expected = np.einsum("tnj,snk->tsjk", dense, dense) / MODEL.dimension
    np.testing.assert_allclose(np.einsum("tjn,skn->tsjk", states, states), expected, atol=1e-4)


def test_a_chain_without_a_tensor_has_no_states_to_keep():
    with pytest.raises(ValueError, match="keep_states needs one tensor"):
        ms.simulate(MODEL, method=ms.OnlineSGD(0.01), keep_states=True)


def test_the_risk_is_plotted_on_request():
    run = ms.simulate(MODEL, t_end=1)
    assert len(run.plot().axes) == 2
    for axes in (run.plot(risk=True).axes[2], run.plot(ax=Figure().subplots(), risk=True).axes[0]):
        np.testing.assert_array_equal(axes.lines[0].get_ydata(), run.risk)
