"""The architecture page's recipe for a new kind of noise."""

import numpy as np
import pytest

import multispike as ms
from multispike.noise.kinds import KINDS, NoiseKind
from multispike.noise.protocol import Noise


class Tilt(Noise):
    """f(u) = −√N·u₂², which pulls towards the first axis beside the spike."""

    def __init__(self, dimension, rows):
        self.dimension, self.rows, self.passes = dimension, rows, 0

    def gradient(self, columns):
        return -2 * self.dimension**0.5 * columns * (np.arange(columns.shape[1]) == 1)

    observe = gradient


class Tilted(NoiseKind):
    name = "tilted"

    def make(self, request):
        return Tilt(request.model.dimension, request.rows)

    def refusal(self, model):
        return "tilted noise needs order 2" if model.order > 2 else None


def test_a_noise_that_is_declared_once_serves_everywhere(monkeypatch, tmp_path):
    monkeypatch.setitem(KINDS, "tilted", Tilted())
    model, options = ms.Model(100, 2, (1,), 4), {"noise": "tilted", "start_correlations": [[0.1]]}
    run = ms.simulate(model, times=[2], **options)
    m = run.correlations[0, 0, 0]
    assert m / (1 - m**2) ** 0.5 == pytest.approx(0.1 / 0.99**0.5 * np.exp(2 * (2 - 1)), rel=1e-4)
    run.save(tmp_path / "run.npz")
    assert ms.load(tmp_path / "run.npz").noise == "tilted"
    grid = {"dimension": 100, "order": 2, "snrs": [1], "samples": [0.25, 4], "workers": 1}
    methods = [ms.GradientFlow(), ms.GradientDescent(0.1)]
    table = ms.sweep(**grid, method=methods, noise="tilted", seeds=1)
    assert table.outcome.tolist() == ["stuck", "recovered"] * 2
    with pytest.raises(ValueError, match="needs order 2"):
        ms.simulate(ms.Model(100, 3, (1,), 4), noise="tilted")
