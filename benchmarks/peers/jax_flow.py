"""The order-3 flow and Langevin dynamics on a dense tensor, compiled whole by JAX and Diffrax."""

import functools
import os

import numpy as np

from benchmarks.peers import dense
from benchmarks.timing import median_times, timed

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_DEFAULT_MATMUL_PRECISION", "highest")  # float32, as ours is

import diffrax
import jax
import jax.numpy as jnp


class JaxFlow:
    """With the tensor on JAX's device, and the fastest of the ways to multiply it there."""

    def __init__(self, model, seed, spikes, start, repeats):
        self.model, self.platform = model, jax.default_backend()
        self.tensor = jnp.asarray(dense.symmetric_tensor(model.dimension, seed))
        self.spikes, self.start = (jnp.asarray(each, np.float32) for each in (spikes, start))

        def batch(product):
            jax.block_until_ready([product(self.tensor, self.start) for _ in range(repeats)])

        products = dense.products(jnp)
        seconds = median_times([functools.partial(batch, jax.jit(each)) for each in products], 5)
        self.product, self.gradient_seconds = products[np.argmin(seconds)], min(seconds) / repeats

    def solve(self, times, tolerance):
        """The correlations, and the seconds that they take once compiled."""

        def velocity(_, u, tensor):
            return dense.velocity(jnp, self.model, self.spikes, self.product(tensor, u), u)

        @jax.jit
        def path(tensor):
            solution = diffrax.diffeqsolve(
                diffrax.ODETerm(velocity),
                diffrax.Tsit5(),
                0,
                times[-1],
                None,
                self.start,
                tensor,
                saveat=diffrax.SaveAt(ts=times),
                stepsize_controller=diffrax.PIDController(
                    tolerance, tolerance * self.model.typical_correlation
                ),
                max_steps=100_000,
            )
            return self.spikes.T @ solution.ys

        path(self.tensor).block_until_ready()
        seconds, correlations = timed(lambda: np.asarray(path(self.tensor)))
        return correlations, seconds

    def langevin_seconds(self, method, steps):
        @jax.jit
        def path(tensor, key):
            def step(u, normal):
                settings = (jnp, self.model, method, self.product, tensor, self.spikes)
                return dense.langevin_step(*settings, u, normal), None

            normals = jax.random.normal(key, (steps, *self.start.shape))
            return jax.lax.scan(step, self.start, normals)[0]

        key = jax.random.key(0)
        return median_times([lambda: path(self.tensor, key).block_until_ready()], 3)[0]
