"""A run, with its summary, its plot and its file."""

from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

from multispike.files import storage
from multispike.methods.catalogue import GradientFlow
from multispike.model.spiked import Model
from multispike.simulation.outcomes import Stop
from multispike.simulation.record import Record
from multispike.simulation.restoring import restored_options, saved_options, upgraded
from multispike.simulation.summary import summary_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from multispike.plots.correlations import Paths


class Run(Record):
    """What `simulate` returns. Matrices are indexed [spike, estimator], and time is that of (1.5).

    Attributes:
        outcome: "recovered", "stuck" or "undecided". `stop` says why the run ended.
        times, correlations, risk: The path, of shapes (T,), (T, r, k) and (T,). The risk is R/N.
        predicted, recovered: Lists of (spike, estimator) pairs.
        predicted_times, hitting_times: (r, k): when each correlation should reach the threshold on
            its own, and when it did so to stay.
        estimate: The final X, of shape (N, k), if the noise gives it a place in N dimensions.
        states: With `keep_states`, the estimators at unit length as (T, k, n), in n orthonormal
            axes that span the path.
        model, seed, method, noise, device, options: How it was made.
    """

    def summary(self) -> str:
        """Predicted against recovered pairs, and the outcome, as a few lines."""
        return summary_of(self)

    def save(self, path: storage.Location) -> None:
        """Write an .npz file that `multispike.load` reads. It appears whole or not at all."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        plain = {
            "model": asdict(self.model),
            "options": saved_options(self.options),
            "noise": self.noise,
        }
        storage.save(path, "run", values | plain)

    @classmethod
    def restore(cls, saved: dict[str, Any]) -> "Run":
        saved = upgraded(saved)
        del saved["noise"]
        options, model = restored_options(saved["options"]), Model(**saved["model"])
        saved.update(model=model, options=options.for_model(model), stop=Stop(saved["stop"]))
        return cls(**saved)

    def plot(
        self, path: storage.Location | None = None, *, ax: "Axes | None" = None, risk: bool = False
    ) -> "Figure":
        """Draw the correlations against time, on `ax` if given, and save them if a path is.

        `risk` adds a panel with the risk. On `ax`, it draws the risk instead.
        """
        from multispike.plots.correlations import plot_paths

        return plot_paths(self.paths()._replace(risk=self.risk if risk else None), path, ax=ax)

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
