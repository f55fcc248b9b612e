"""`simulate`: one run, from a model to its record."""

from typing import Any

from multispike.model.spiked import Model
from multispike.simulation.driver import solve
from multispike.simulation.problem import prepare
from multispike.simulation.run import Run
from multispike.support.validation import Progress


def simulate(model: Model, *, progress: Progress | None = None, **keywords: Any) -> Run:
    """Run a method from a seed, or from your own arrays. docs/api.md lists every keyword.

    Args:
        seed: Fixes whichever of the start, the spikes and the noise are not given.
        method: `GradientFlow()` by default; also `GradientDescent`, `Langevin`, `OnlineSGD`,
            `PowerIteration`, or your own `Method`.
        noise: "auto", "lazy", "asymptotic", "stored", "none", or the tensor W of (1.3).
        t_end: Run to this time and sample every step.
        times: Sample at these times instead. With neither, run until the outcome is known.
        spikes, start: V and X₀, of shapes (N, r) and (N, k), with columns of norm √N.
        start_correlations: An (r, k) matrix m₀ to start from, instead of `start`.
        threads: CPU threads for a stored or given tensor. The result does not depend on them.
        keep_path: If false, sample only the first and last time.
        progress: Called every few steps with the time reached and the time to reach.
        device, threshold, tolerance, noise_tolerance, memory_limit: See `Options`.

    Raises:
        ValueError, TypeError: On bad input, before any work.
        MemoryError: If the noise cannot fit.
        SolverError: If the method cannot continue.
    """
    return solve(prepare(model, **keywords), progress)
