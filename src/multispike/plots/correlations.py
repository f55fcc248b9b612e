"""The paper's Figures 1 and 2: every correlation against time."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from multispike.files.storage import Location
from multispike.model.spiked import Model
from multispike.model.theory import Pair
from multispike.plots.finishing import finished
from multispike.plots.style import COLOURS, DASHES, MARKERS, journal_style, panels
from multispike.support.arrays import Array


class Paths(NamedTuple):
    """What is drawn of a run."""

    model: Model
    caption: str  # the seed, and the method unless it is the flow
    times: Array
    correlations: Array
    start_correlations: Array
    recovered: list[Pair]
    predicted: list[Pair]
    predicted_times: Array
    time_label: str
    risk: Array | None = None  # if it is to be drawn


_FULL_LEGEND = 16  # correlations; with more, only the recovered pairs are coloured and named
_MOST_NAMED = 16
_NOISELESS: dict[str, Any] = {"color": "0.55", "lw": 0.5, "zorder": 1}
_OTHERS: dict[str, Any] = {"color": "0.75", "lw": 0.4, "zorder": 1}
_PREDICTION: dict[str, Any] = {"marker": "v", "ms": 6, "mfc": "white", "mec": "black", "ls": ""}


def plot_paths(
    run: Paths, path: Location | None = None, noiseless: Paths | None = None, ax: Axes | None = None
) -> Figure:
    """Colour and marker give the spike, dashes the estimator. Recovered pairs are bold."""
    if ax is not None:
        if run.risk is None:
            ax.legend(handles=_draw_whole(ax, run, noiseless), fontsize="small", ncols=2)
        else:
            _draw_risk(ax, run, run.risk)
        ax.set(title=_description(run), xlabel=run.time_label)
        return finished(ax, path)
    with journal_style():
        figure, (whole, zoom, *below) = panels(2 + (run.risk is not None), 1, height=2.4)
        unit, early = run.model.typical_correlation, _early_end(run)
        _draw_paths(zoom, _until(run, early), noiseless and _until(noiseless, early), unit)
        handles = _draw_whole(whole, run, noiseless)
        whole.set(title=f"(a) {_description(run)}", xlabel=run.time_label)
        zoom.axhspan(-1, 1, color="0.94", zorder=0)
        scaled = np.clip(run.start_correlations / unit, -4, 4)
        limits = min(scaled.min(), -1) - 0.4, max(scaled.max(), 2) + 0.4
        zoom.set(ylim=limits, ylabel=r"$\sqrt{N}\,m_{ij}$", xlabel=run.time_label)
        zoom.set_xlim(0, early or None)
        zoom.set_title(r"(b) Early phase; the band is $\pm N^{-1/2}$")
        if run.risk is not None:
            _draw_risk(below[0], run, run.risk)
            below[0].set(title="(c) Risk", xlabel=run.time_label)
        figure.legend(handles=handles, loc="outside right center", handlelength=3.4)
        return finished(whole, path)


def _draw_whole(axes: Axes, run: Paths, noiseless: Paths | None) -> list[Line2D]:
    handles = _draw_paths(axes, run, noiseless, 1.0)
    handles += [Line2D([], [], label="noiseless\nflow", **_NOISELESS)] if noiseless else []
    lowest = min(float(run.correlations.min()), 0.0)
    axes.set(ylim=(lowest - 0.05, 1.22), ylabel="correlation $m_{ij}$")
    axes.set_yticks([tick for tick in np.linspace(-1, 1, 5) if tick >= lowest - 0.05])
    _span_the_run(axes, run)
    return handles + _mark_predictions(axes, run)


def _draw_risk(axes: Axes, run: Paths, risk: Array) -> None:
    axes.plot(run.times, risk, color="black")
    axes.set_ylabel("risk $R/N$")
    _span_the_run(axes, run)


def _span_the_run(axes: Axes, run: Paths) -> None:
    if run.times[-1] > 0:
        axes.set(xscale="log", xlim=(_first_time(run), 1.25 * run.times[-1]))


def _description(run: Paths) -> str:
    def listed(values: tuple[float, ...]) -> str:
        shown = [f"{value:.3g}" for value in values]
        return ", ".join(shown if len(shown) <= 5 else [*shown[:2], "…", shown[-1]])

    model = run.model
    weights = rf"$\mu$ = ({listed(model.weights)}),  " * (model.weights != model.snrs)
    return (
        f"$p$ = {model.order},  $N$ = {model.dimension:g},  $M$ = {model.samples:g},  "
        rf"$\lambda$ = ({listed(model.snrs)}),  {weights}{run.caption}"
    )


def _first_time(run: Paths) -> float:
    """Shortly before anything has moved on the scale N^(−1/2)."""
    moved = np.abs(run.correlations - run.start_correlations).max(axis=(1, 2))
    early = run.times[(moved > 0.05 * run.model.typical_correlation) & (run.times > 0)]
    return float(min(early[0] if early.size else np.inf, run.times[-1] / 100))


def _early_end(run: Paths) -> float:
    """Shortly after the first correlation has become large, and has eliminated its rivals."""
    large = run.times[(np.abs(run.correlations).max(axis=(1, 2)) > 0.5) & (run.times > 0)]
    return float(min(1.5 * large.min(initial=np.inf), run.times[-1]))


def _until(run: Paths, end: float) -> Paths:
    """Matplotlib would otherwise space markers along all of a path, however little is in view."""
    kept = run.times <= end
    return run._replace(times=run.times[kept], correlations=run.correlations[kept])


def _name(pair: tuple[int, ...], shape: tuple[int, ...]) -> str:
    return f"$m_{{{pair[0] + 1}{',' * (max(shape) > 9)}{pair[1] + 1}}}$"


def _draw_paths(axes: Axes, run: Paths, noiseless: Paths | None, unit: float) -> list[Line2D]:
    shape, count, handles = run.start_correlations.shape, run.start_correlations.size, []
    for number, (i, j) in enumerate(np.ndindex(shape)):
        bold = (i, j) in run.recovered
        if count > _FULL_LEGEND and not bold:
            axes.plot(run.times, run.correlations[:, i, j] / unit, **_OTHERS)
            continue
        if noiseless:
            axes.plot(noiseless.times, noiseless.correlations[:, i, j] / unit, **_NOISELESS)
        (line,) = axes.plot(
            run.times,
            run.correlations[:, i, j] / unit,
            color=COLOURS[i % len(COLOURS)],
            ls=DASHES[j % len(DASHES)],
            lw=1.9 if bold else 0.9,
            marker=MARKERS[(i + i // len(COLOURS)) % len(MARKERS)],
            markevery=(0.02 + 0.14 * number / count, 0.14),
            mfc="white",
            label=_name((i, j), shape),
        )
        handles.append(line)
    others = [Line2D([], [], label="other pairs", **_OTHERS)] * (count > _FULL_LEGEND)
    return handles[:_MOST_NAMED] + others


def _mark_predictions(axes: Axes, run: Paths) -> list[Line2D]:
    times = run.predicted_times
    shown = [pair for pair in run.predicted if 0 < times[pair] <= run.times[-1]]
    for number, pair in enumerate(shown):
        axes.plot(times[pair], 1.07, **_PREDICTION)
        axes.annotate(
            _name(pair, times.shape) if times.size <= _FULL_LEGEND else "",
            (times[pair], 1.07),
            (-7 if number == 0 else 7 if number == len(shown) - 1 else 0, 6),
            textcoords="offset points",
            ha="center",
        )
    return [Line2D([], [], label="greedy\nprediction", **_PREDICTION)] if shown else []
