"""The record of one run of the flow."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from multispike.files import storage
from multispike.model import theory
from multispike.model.spiked import Model
from multispike.model.theory import Pair
from multispike.simulation.driver import Stop
from multispike.support.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What happened. Matrices are indexed [spike, estimator], and time is that of Eq. (1.5)."""

    model: Model
    seed: int
    noise: str  # "lazy", "stored", "none", or "given" for the caller's tensor
    device: str  # "cpu", or the name of the GPU
    threshold: float
    tolerance: float
    noise_tolerance: float
    start_correlations: Array  # (r, r)
    times: Array  # (T,)
    correlations: Array  # (T, r, r)
    risk: Array  # (T,): R/N
    hitting_times: Array  # (r, r): when |m| first reached the threshold; inf if it never did
    estimate: Array | None  # (N, r): the final X, if the run has a place in N dimensions
    stop: Stop
    constraint_error: float  # the largest entry of |XᵀX/N − I| at the sampled times
    evaluations: int  # of the velocity
    passes: int  # over a packed tensor
    rows: int  # the dimension of the subspace that holds the path
    provenance: dict[str, Any] = field(default_factory=dict)  # of a loaded run

    @property
    def predicted(self) -> list[Pair]:
        """The greedy selection of (1.9), as (spike, estimator) pairs."""
        return theory.predicted_pairs(self.model, self.start_correlations)

    @property
    def recovered(self) -> list[Pair]:
        """The pairs at or above the threshold at the end, in the order they got there."""
        arrived = np.argwhere(np.abs(self.correlations[-1]) >= self.threshold).tolist()
        return sorted(((i, j) for i, j in arrived), key=lambda pair: self.hitting_times[pair])

    def summary(self) -> str:
        """Predicted against recovered pairs, as a few lines."""
        predicted, recovered = self.predicted, self.recovered
        due = theory.predicted_times(self.model, self.start_correlations, self.threshold)
        lines = [
            f"seed {self.seed}, noise {self.noise}, to t = {self.times[-1]:.5g} ({self.stop})",
            "spike  estimator  predicted at  recovered at   final m",
        ]
        for pair in dict.fromkeys(recovered + predicted):
            expected = f"{due[pair]:.5g}" if pair in predicted else "-"
            missing = "never" if self.stop is Stop.STATIONARY else "not yet"
            reached = f"{self.hitting_times[pair]:.5g}" if pair in recovered else missing
            final = self.correlations[-1][pair]
            lines.append(f"{pair[0]:5}  {pair[1]:9}  {expected:>12}  {reached:>12}  {final:8.4f}")
        agreed = len(set(predicted) & set(recovered))
        lines.append(
            f"recovered {len(recovered)} of {self.model.rank} spikes, "
            f"and {agreed} of the {len(predicted)} predicted pairs"
        )
        return "\n".join(lines)

    def save(self, path: storage.Location) -> None:
        """Write an .npz file that `multispike.load` reads. It appears whole or not at all."""
        storage.save(path, "run", asdict(self))

    @classmethod
    def restore(cls, fields: dict[str, Any]) -> "Run":
        fields.update(model=Model(**fields["model"]), stop=Stop(fields["stop"]))
        return cls(**fields)

    def plot(self, path: storage.Location | None = None) -> "Figure":
        """Draw the correlations against time, and save the figure if a path is given."""
        from multispike.plots.correlations import plot_run

        return plot_run(self, path)

    def __repr__(self) -> str:
        return (
            f"<Run of {self.model} with seed {self.seed} to t = {self.times[-1]:.4g} "
            f"({self.stop}): predicted {self.predicted}, recovered {self.recovered}>"
        )
