"""`simulate`: one run, from a model to its record."""

from typing import Unpack

from multispike.model.spiked import Model
from multispike.simulation.driver import solve
from multispike.simulation.keywords import RunKeywords, spelled_out
from multispike.simulation.problem import prepare
from multispike.simulation.run import Run
from multispike.support.validation import Progress


@spelled_out
def simulate(
    model: Model,
    *,
    seed: int = 0,
    progress: Progress | None = None,
    **keywords: Unpack[RunKeywords],
) -> Run:
    """Run a method on a model, by default gradient flow until its outcome is known.

    `seed` fixes whichever of the start, the spikes and the noise are not given. `progress` is
    called every few steps with the time reached and the time to reach. `method` may also be an
    object, such as `Langevin(0.1)` or your own `DiscreteMethod`, and `noise` your own tensor W.

    Raises:
        ValueError, TypeError: On bad input, before any work.
        MemoryError: If the noise cannot fit.
        SolverError: If the method cannot continue.
    """
    return solve(prepare(model, seed=seed, **keywords), progress)
