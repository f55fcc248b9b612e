import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import multispike as ms
from multispike.model import reference

ROOT = Path(__file__).parent.parent
FIGURE_1 = ms.Model(dimension=1000, order=3, snrs=(3, 2, 1), samples=1000)


def own_arrays(model, seed=0):
    """An unsymmetrised tensor, spikes and a start, as keyword arguments of `simulate`."""
    rng = np.random.default_rng(seed)
    size = max(model.rank, model.estimators)
    spikes, start = ms.sample_stiefel(model.dimension, size, seed=rng, size=2)
    spikes = spikes[:, : model.rank]
    if model.spike_overlaps is not None:
        values, vectors = np.linalg.eigh(model.spike_overlaps)
        spikes = spikes @ (vectors * np.sqrt(np.where(values > 1e-12, values, 0))).T
    noise = rng.standard_normal((model.dimension,) * model.order)
    return {"noise": noise, "spikes": spikes, "start": start[:, : model.estimators]}


def assert_follows_the_reference(model, device, times):
    arrays, dimension = own_arrays(model), model.dimension
    tensor, spikes, start = arrays.values()
    expected = reference.path(model, tensor, spikes, start, times, tolerance=1e-8)
    run = ms.simulate(model, times=times, device=device, **arrays)
    risk = [reference.risk(model, tensor, spikes, point) / dimension for point in expected]
    np.testing.assert_allclose(run.correlations, spikes.T @ expected / dimension, atol=1e-4)
    np.testing.assert_allclose(run.risk, risk, atol=1e-4)
    np.testing.assert_allclose(run.estimate, expected[-1], atol=1e-3)


def planted_tensor(dimension, order, weights, noise=0.0, seed=0):
    """Σ weight · spike^⊗order plus independent noise, and the unit spikes."""
    rng = np.random.default_rng(seed)
    spikes = ms.sample_stiefel(dimension, len(weights), seed=rng) / np.sqrt(dimension)
    factors = [part for axis in range(order) for part in (spikes, [axis + 1, 0])]
    tensor = np.einsum(np.asarray(weights, float), [0], *factors, range(1, order + 1))
    return tensor + noise * rng.standard_normal(tensor.shape), spikes


def run_python(code, cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done
