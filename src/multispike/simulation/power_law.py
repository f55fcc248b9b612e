"""The power law M = c·N^α at which an event sets in.

The share of runs that show the event is fitted by maximum likelihood, as

    logit P = w + k·(√(1 + w²) − 1),    w = b·(log M − α·log N − log c).

So P = 1/2 on the law, and the bend k gives each tail its own slope. Grid points may share their
seeds, which sharpens α, so its standard error is a sandwich that is clustered by seed.
"""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize, special

from multispike.files.storage import Location
from multispike.simulation.outcomes import Outcome
from multispike.simulation.shares import EVENTS, labelled
from multispike.support.arrays import Array
from multispike.support.validation import one_of, real_number

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ONE_LAW = ("order", "snrs", "weights", "spike_overlaps", "method", "threshold")
_FEWEST_MIXED, _FEWEST_BENT = 3, 5  # grid points with both results, for 3 and for 4 parameters
_FEWEST_SEEDS = 5
_WORST_RESIDUAL = 4  # standard errors


@dataclass(frozen=True, eq=False)
class PowerLaw:
    """Half of the runs show `event` by their end if M = `prefactor`·N^`exponent`."""

    event: str
    exponent: float
    prefactor: float
    standard_error: float  # of the exponent
    seeds: int
    steepness: float  # b
    bend: float  # k
    points: pd.DataFrame = field(repr=False)  # dimension, samples, hits, runs and undecided

    @property
    def interval(self) -> tuple[float, float]:
        """Of the exponent, at 95%. It covers the error of sampling, not that of finite N."""
        half = float(special.stdtrit(self.seeds - 1, 0.975)) * self.standard_error
        return self.exponent - half, self.exponent + half

    def share(self, samples: ArrayLike, dimension: ArrayLike) -> Array:
        """On the fitted curve."""
        ratio = np.log(samples) - self.exponent * np.log(dimension) - math.log(self.prefactor)
        return special.expit(_logits(self.steepness * ratio, self.bend))

    @property
    def thresholds(self) -> pd.Series:
        """For each N, the M of half the runs, by sliding the fitted curve onto its runs alone."""

        def threshold(dimension: float, points: pd.DataFrame) -> float:
            def excess(shift: float) -> float:
                shares = self.share(points.samples * math.exp(-shift), dimension)
                return float((points.hits - points.runs * shares).sum())

            law = math.log(self.prefactor) + self.exponent * math.log(dimension)
            return math.exp(law + optimize.root_scalar(excess, x0=0.0, x1=0.1).root)

        groups = self.points.groupby("dimension")
        return pd.Series({size: threshold(size, points) for size, points in groups})

    @property
    def misfit(self) -> float:
        """The largest gap from the curve to a grid point's share, in standard errors."""
        seen = self.points.hits / self.points.runs
        fitted = self.share(self.points.samples, self.points.dimension).clip(1e-12, 1 - 1e-12)
        divergence = special.rel_entr(seen, fitted) + special.rel_entr(1 - seen, 1 - fitted)
        return math.sqrt(max(2 * (self.points.runs * divergence).max(), 0))

    def summary(self) -> str:
        """The law, what it rests on, and any reason for doubt."""
        (low, high), points = self.interval, self.points
        lines = [
            f"{self.event} in half of the runs at M = {self.prefactor:.3g}·N^{self.exponent:.3f}",
            f"95% interval of the exponent: {low:.3f} to {high:.3f}",
            f"from {points.runs.sum()} runs at N = {points.dimension.min():g} to "
            f"{points.dimension.max():g}",
        ]
        if undecided := points.undecided.sum():
            lines.append(
                f"{undecided} runs ended undecided without it, so the law is for this horizon: "
                "longer runs may need fewer samples"
            )
        if self.misfit > _WORST_RESIDUAL:
            lines.append(
                f"doubt: a share lies {self.misfit:.1f} standard errors from the fitted curve, so "
                "the interval may be too narrow. Look at the plot, and try larger N"
            )
        return "\n".join(lines)

    def plot(
        self,
        path: Location | None = None,
        *,
        ax: "Axes | None" = None,
        exponent: float | None = None,
    ) -> "Figure":
        """The collapse: each N's shares against M/N^exponent, by default at the fitted exponent."""
        from multispike.plots.collapse import plot_collapse

        power = self.exponent if exponent is None else real_number("exponent", exponent)
        middle = math.exp(np.log(self.points.dimension.unique()).mean())
        label = f"fit: $M$ = {self.prefactor:.3g}$\\,N^{{{self.exponent:.3f}}}$"

        def fitted(ratios: Array) -> Array:
            return self.share(ratios * middle**power, middle)

        return plot_collapse(self.points, power, self.event, (label, fitted), path, ax)


def sample_complexity(table: pd.DataFrame, event: str = "all_found") -> PowerLaw:
    """Fit the law M = c·N^α at which half of the runs of a sweep show an event.

    `table` comes from `sweep`, over `dimension` and `samples` for one model and method. `event` is
    "all_found", "any_found", "first_found" or "as_predicted". A run that ended undecided did not
    show it, so the law holds for the sweep's horizon. At every N the shares must cross one half:
    a grid that does not bracket the transition, or steps over it, raises `ValueError`.
    """
    one_of("event", event, EVENTS)
    table, labels = labelled(table)
    points = table.drop_duplicates(labels).reindex(columns=labels)
    crowds = points.groupby(["dimension", "samples"]).nunique(dropna=False).max()
    for name in labels:
        varies = points[name].nunique(dropna=False) if name in _ONE_LAW else crowds.get(name, 1)
        if varies > 1 and not name.endswith("_rule"):
            raise ValueError(f"the table has several values of {name}: select the rows of one")
    if failed := (table.outcome == Outcome.FAILED).sum():
        raise ValueError(
            f"{failed} runs failed, and nothing is known of them: see the table's `reason`, and "
            "run them again or leave their grid points out"
        )
    return fitted_law(table.assign(undecided=table.outcome == Outcome.UNDECIDED), event)


def fitted_law(runs: pd.DataFrame, event: str) -> PowerLaw:
    """From the columns `dimension`, `samples` and `event`, with `seed` and `undecided` if any."""
    seeds = pd.factorize(runs.seed)[0] if "seed" in runs else np.arange(len(runs))
    hits, keys = runs[event].to_numpy(bool), ["dimension", "samples"]
    undecided = np.asarray(runs.get("undecided", False)) & ~hits
    groups = runs[keys].astype(float).assign(hits=hits, runs=1, undecided=undecided).groupby(keys)
    points, count = groups.sum().reset_index(), int(seeds.max(initial=-1)) + 1
    mixed = _require_a_transition(points, event)
    if count < _FEWEST_SEEDS:
        raise ValueError(f"an interval needs at least {_FEWEST_SEEDS} seeds, not {count}")

    logs = np.log(points[["samples", "dimension"]].to_numpy())
    design = np.column_stack([logs - logs.mean(0), np.ones(len(logs))])
    straight = _most_likely(design, points, np.zeros(3))
    if straight is None or straight[0] <= 0:
        raise ValueError(f"the share of {event} does not rise with samples along any one power law")
    bent = _most_likely(design, points, np.append(straight, 0)) if mixed >= _FEWEST_BENT else None
    parameters = straight if bent is None else bent
    steepness, by_dimension, constant, *bend = parameters.tolist()
    exponent = -by_dimension / steepness
    prefactor = math.exp(logs.mean(0) @ [1, -exponent] - constant / steepness)

    # The sandwich: a run moves the exponent by its residual times its grid point's influence.
    logits, slopes = _curve(design, parameters)
    shares, places = special.expit(logits), groups.ngroup().to_numpy()
    variances = points.runs.to_numpy() * shares * (1 - shares)
    sensitivity = np.array([-exponent, -1, 0, 0][: len(parameters)]) / steepness
    influence = slopes @ np.linalg.solve(slopes.T * variances @ slopes, sensitivity)
    by_seed = np.bincount(seeds, (hits - shares[places]) * influence[places])
    # If every seed does the same at each N, that is zero. So we count one more that does not.
    unseen = np.average(influence**2, weights=variances)
    error = math.sqrt((by_seed @ by_seed + unseen) * count / (count - 1))
    return PowerLaw(event, exponent, prefactor, error, count, steepness, sum(bend), points)


def _require_a_transition(points: pd.DataFrame, event: str) -> int:
    """Returns the number of grid points at which some runs show the event, and some do not."""
    if points.dimension.nunique() < 2:
        raise ValueError("an exponent needs at least two dimensions: sweep over `dimension`")
    for dimension, some in points.groupby("dimension"):
        shares, samples = (some.hits / some.runs).to_numpy(), some.samples.to_numpy()
        for end, wrong, remedy in (
            (0, shares[0] >= 0.5, "add smaller samples"),
            (-1, shares[-1] <= 0.5, "add larger samples, or let the runs last longer"),
        ):
            if wrong:
                raise ValueError(
                    f"the grid does not bracket the transition at N = {dimension:g}: the share of "
                    f"{event} is {shares[end]:.2f} at its {'greatest' if end else 'least'} "
                    f"M = {samples[end]:g}, and must cross 0.5. So {remedy}"
                )
    mixed = points[(points.hits > 0) & (points.hits < points.runs)]
    if len(mixed) < _FEWEST_MIXED or mixed.dimension.nunique() < 2:
        raise ValueError(
            f"the grid steps over the transition: only {len(mixed)} points have runs with and "
            f"without {event}, and a fit needs {_FEWEST_MIXED}, at two dimensions or more. Add "
            "samples where the share jumps, or add seeds"
        )
    return len(mixed)


def _logits(straight: Array, bend: float) -> Array:
    return straight + bend * (np.hypot(1, straight) - 1)


def _curve(design: Array, parameters: Array) -> tuple[Array, Array]:
    """Each point's logit, and its derivatives. A fourth parameter is the bend."""
    straight, bend = design @ parameters[:3], parameters[3:].sum()
    root = np.hypot(1, straight)
    slopes = np.column_stack([design * (1 + bend * straight / root)[:, None], root - 1])
    return _logits(straight, bend), slopes[:, : len(parameters)]


def _most_likely(design: Array, points: pd.DataFrame, guess: Array) -> Array | None:
    """By Fisher's scoring in a trust region. None if the runs do not determine the parameters."""
    hits, runs = points.hits.to_numpy(), points.runs.to_numpy()

    def loss(parameters: Array) -> tuple[float, Array]:
        logits, slopes = _curve(design, parameters)
        value = runs @ np.logaddexp(0, logits) - hits @ logits
        return value, (runs * special.expit(logits) - hits) @ slopes

    def information(parameters: Array) -> Array:
        logits, slopes = _curve(design, parameters)
        return slopes.T * (runs * special.expit(logits) * special.expit(-logits)) @ slopes

    best = optimize.minimize(loss, guess, jac=True, hess=information, method="trust-exact").x
    matrix, gradient = information(best), loss(best)[1]
    # Along a direction without information, the likelihood would rise for ever.
    if np.linalg.eigvalsh(matrix)[0] < 1e-3 or gradient @ np.linalg.solve(matrix, gradient) > 1e-4:
        return None
    return best
