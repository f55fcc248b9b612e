"""The paper's Figures 1 and 2: every correlation against time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from multispike.files.storage import Location
from multispike.model import theory
from multispike.plots.saving import save_figure
from multispike.plots.style import COLOURS, DASHES, MARKERS, journal_style, panels
from multispike.simulation.run import Run

_FULL_LEGEND = 4  # spikes; with more, the legend names only recovered pairs
_NOISELESS: dict[str, Any] = {"color": "0.55", "lw": 0.5, "zorder": 1}
_PREDICTION: dict[str, Any] = {"marker": "v", "ms": 6, "mfc": "white", "mec": "black", "ls": ""}


def plot_run(run: Run, path: Location | None = None, noiseless: Run | None = None) -> Figure:
    """Colour and marker give the spike, dashes the estimator. Recovered pairs are bold."""
    with journal_style():
        figure, (whole, zoom) = panels(2, 1, height=2.3, sharex=True)
        unit = run.model.typical_correlation
        handles = _draw_paths(whole, run, noiseless, 1.0)
        _draw_paths(zoom, run, noiseless, unit)
        handles += [Line2D([], [], label="noiseless\nflow", **_NOISELESS)] if noiseless else []
        handles += _mark_predictions(whole, run)
        zoom.axhspan(-1, 1, color="0.94", zorder=0)
        scaled = np.clip(run.start_correlations / unit, -4, 4)
        limits = min(scaled.min(), -1) - 0.4, max(scaled.max(), 2) + 0.4
        zoom.set(ylim=limits, ylabel=r"$\sqrt{N}\,m_{ij}$", xlabel="time $t$")
        zoom.set_title(r"(b) Early phase; the band is $\pm N^{-1/2}$")
        lowest = min(float(run.correlations.min()), 0.0)
        whole.set(ylim=(lowest - 0.05, 1.22), ylabel="correlation $m_{ij}$")
        whole.set_yticks([tick for tick in np.linspace(-1, 1, 5) if tick >= lowest - 0.05])
        whole.set_title(f"(a) {_description(run)}")
        if run.times[-1] > 0:
            whole.set(xscale="log", xlim=(_first_time(run), 1.25 * run.times[-1]))
        figure.legend(handles=handles, loc="outside right center", handlelength=3.4)
    if path is not None:
        save_figure(figure, path)
    return figure


def _description(run: Run) -> str:
    model = run.model
    snrs = ", ".join(f"{snr:.3g}" for snr in model.snrs[:6]) + ", …" * (model.rank > 6)
    return (
        f"$p$ = {model.order},  $N$ = {model.dimension:g},  $M$ = {model.samples:g},  "
        rf"$\lambda$ = ({snrs}),  seed {run.seed}"
    )


def _first_time(run: Run) -> float:
    """Shortly before anything has moved on the scale of the zoomed panel."""
    moved = np.abs(run.correlations - run.start_correlations).max(axis=(1, 2))
    early = run.times[(moved > 0.05 * run.model.typical_correlation) & (run.times > 0)]
    return float(min(early[0] if early.size else np.inf, run.times[-1] / 100))


def _name(pair: tuple[int, ...], rank: int) -> str:
    return f"$m_{{{pair[0] + 1}{',' * (rank > 9)}{pair[1] + 1}}}$"


def _draw_paths(axes: Axes, run: Run, noiseless: Run | None, unit: float) -> list[Line2D]:
    rank, recovered, handles = run.model.rank, run.recovered, []
    for number, (i, j) in enumerate(np.ndindex(rank, rank)):
        if noiseless:
            axes.plot(noiseless.times, noiseless.correlations[:, i, j] / unit, **_NOISELESS)
        (line,) = axes.plot(
            run.times,
            run.correlations[:, i, j] / unit,
            color=COLOURS[i % len(COLOURS)],
            ls=DASHES[j % len(DASHES)],
            lw=1.9 if (i, j) in recovered else 0.9,
            marker=MARKERS[i % len(MARKERS)],
            markevery=(0.02 + 0.14 * number / rank**2, 0.14),
            mfc="white",
            label=_name((i, j), rank),
        )
        handles += [line] if rank <= _FULL_LEGEND or (i, j) in recovered[:16] else []
    return handles


def _mark_predictions(axes: Axes, run: Run) -> list[Line2D]:
    times = theory.predicted_times(run.model, run.start_correlations, run.threshold)
    shown = [pair for pair in run.predicted if 0 < times[pair] <= run.times[-1]]
    for number, pair in enumerate(shown):
        axes.plot(times[pair], 1.07, **_PREDICTION)
        axes.annotate(
            _name(pair, run.model.rank) if run.model.rank <= _FULL_LEGEND else "",
            (times[pair], 1.07),
            (-7 if number == 0 else 7 if number == len(shown) - 1 else 0, 6),
            textcoords="offset points",
            ha="center",
        )
    return [Line2D([], [], label="greedy\nprediction", **_PREDICTION)] if shown else []
