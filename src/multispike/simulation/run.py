"""The record of one run."""

import math
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from multispike.files import storage
from multispike.methods.catalogue import GradientFlow
from multispike.methods.protocol import Method
from multispike.model import theory
from multispike.model.spiked import Model
from multispike.model.theory import Pair
from multispike.simulation.options import Options, method_settings
from multispike.simulation.outcomes import Outcome, Recovery, Stop, is_trapped, outcome_of
from multispike.simulation.restoring import restored_options, upgraded
from multispike.simulation.summary import summary_of
from multispike.support.arrays import Array
from multispike.support.declarations import in_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from multispike.plots.correlations import Paths


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What happened. Matrices are indexed [spike, estimator], and time is that of Eq. (1.5)."""

    model: Model
    seed: int
    options: Options  # with the noise that was used, and the method's defaults filled in
    device: str  # "cpu", or the name of the GPU
    start_correlations: Array  # (r, k)
    times: Array  # (T,)
    correlations: Array  # (T, r, k)
    risk: Array  # (T,): R/N
    hitting_times: Array  # (r, k): when m reached the threshold to stay; inf if it ends below
    subspace_times: Array  # (k,): the same for the subspace that an estimator shares at order 2
    estimate: Array | None  # (N, k): the final X, if the run has a place in N dimensions
    stop: Stop
    constraint_error: float  # the largest entry of |XᵀX/N − I| at the sampled times
    evaluations: int  # of the force
    passes: int  # over a packed tensor
    rows: int  # the dimension of the subspace that holds the path
    provenance: dict[str, Any] = field(default_factory=dict)  # of a loaded run

    @property
    def method(self) -> Method:
        return self.options.method

    @property
    def noise(self) -> str:
        return self.options.noise

    @property
    def threshold(self) -> float:
        return self.options.threshold

    @property
    def tolerance(self) -> float:
        return self.options.tolerance

    @property
    def noise_tolerance(self) -> float:
        return self.options.noise_tolerance

    @property
    def predicted(self) -> list[Pair]:
        """The greedy selection of (1.9), as (spike, estimator) pairs."""
        return theory.predicted_pairs(self.model, self.start_correlations)

    @property
    def predicted_times(self) -> Array:
        """(r, k): when each correlation would reach the threshold on its own under (1.12).

        That is a time of the flow, so it is NaN for a method that counts iterations.
        """
        times = theory.predicted_times(self.model, self.start_correlations, self.threshold)
        return np.full(times.shape, math.nan) if self.method.counts_iterations else times

    @cached_property
    def recovery(self) -> Recovery:
        return Recovery.of(self.model, self.correlations[-1], self.threshold)

    @property
    def recovered(self) -> list[Pair]:
        """A matching of the pairs at or above the threshold at the end, in order of arrival."""
        return sorted(self.recovery.pairs, key=lambda pair: (self.hitting_times[pair], pair))

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self.model, self.recovery, Stop.TRAPPED if self.trapped else self.stop)

    @property
    def trapped(self) -> bool:
        """Whether it ends with estimators that nothing can ever free."""
        return is_trapped(self.model, self.options, self.correlations[-1])

    @property
    def description(self) -> str:
        """The method and its settings, in words."""
        settings = (
            f"{name} {value:.3g}"
            for name, value in method_settings(self.method).items()
            if isinstance(value, int | float)
        )
        return ", ".join([in_words(self.method.name), *settings])

    def summary(self) -> str:
        """Predicted against recovered pairs, and the outcome, as a few lines."""
        return summary_of(self)

    def save(self, path: storage.Location) -> None:
        """Write an .npz file that `multispike.load` reads. It appears whole or not at all."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        plain = {"model": asdict(self.model), "options": self.options.flat(), "noise": self.noise}
        storage.save(path, "run", values | plain)

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Run":
        saved = upgraded(saved)
        del saved["noise"]
        options, model = restored_options(saved["options"]), Model(**saved["model"])
        saved.update(model=model, options=options.for_model(model), stop=Stop(saved["stop"]))
        return cls(**saved)

    def plot(self, path: storage.Location | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the correlations against time, on `ax` if given, and save them if a path is."""
        from multispike.plots.correlations import plot_paths

        return plot_paths(self.paths(), path, ax=ax)

    def paths(self) -> "Paths":
        from multispike.plots.correlations import Paths

        method = "" if isinstance(self.method, GradientFlow) else f"\n{self.description}"
        seen = (self.times, self.correlations, self.start_correlations, self.recovered)
        label = "iteration" if self.method.counts_iterations else "time $t$"
        caption = f"seed {self.seed}{method}"
        return Paths(self.model, caption, *seen, self.predicted, self.predicted_times, label)

    def __repr__(self) -> str:
        return (
            f"<Run of {self.model} with seed {self.seed} to t = {self.times[-1]:.4g} "
            f"({self.outcome}): predicted {self.predicted}, recovered {self.recovered}>"
        )
