"""A mixture descent: its loss, and the paths of its means."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from multispike.files.storage import Location
from multispike.plots.saving import save_figure
from multispike.plots.style import COLOURS, journal_style, panels
from multispike.support.arrays import Array

_START: dict[str, Any] = {"marker": "o", "ls": "", "mfc": "white", "color": COLOURS[0]}
_END: dict[str, Any] = {"marker": "o", "ls": "", "color": COLOURS[0]}
_TEACHER: dict[str, Any] = {"marker": "+", "ls": "", "ms": 11, "color": "black", "zorder": 3}


def plot_descent(
    losses: Array,
    long_steps: Array,
    means: Array,
    teachers: Array,
    path: Location | None = None,
    ax: Axes | Sequence[Axes] | None = None,
) -> Figure:
    """`means` is (calls, n, d) and `teachers` (m, d). A single `ax` takes the loss alone."""
    with journal_style():
        axes = panels(1, 2, height=3)[1] if ax is None else list(np.ravel(np.array(ax)))
        if len(axes) not in (1, 2) or not all(isinstance(each, Axes) for each in axes):
            raise TypeError(f"ax must be one Matplotlib Axes or a pair of them, not {ax!r}")
        _draw_losses(axes[0], losses, long_steps)
        if len(axes) == 2:
            _draw_means(axes[1], means, teachers)
    figure = axes[0].figure.figure  # the whole figure, also from within a subfigure
    if path is not None:
        save_figure(figure, path)
    return figure


def _draw_losses(axes: Axes, losses: Array, long_steps: Array) -> None:
    calls = np.arange(1, len(losses) + 1)
    (line,) = axes.plot(calls, losses, marker="o" if len(losses) == 1 else "")
    if long_steps.any():
        axes.plot(calls[long_steps], losses[long_steps], "v", color=line.get_color(), mfc="white")
        axes.legend(axes.lines[-1:], ["before a Polyak step"])
    axes.set(xlabel="call", ylabel="KL loss", yscale="log" if losses.any() else "linear")


def _draw_means(axes: Axes, means: Array, teachers: Array) -> None:
    dimension = teachers.shape[1]
    if dimension == 1:
        calls = np.arange(1, len(means) + 1)[:, None, None]
        means = np.concatenate(np.broadcast_arrays(calls, means), axis=2)
        teachers = np.column_stack([np.full(len(teachers), len(means)), teachers])
        axes.set(xscale="log", xlabel="call", ylabel="mean")
    else:
        plane = np.eye(2) if dimension == 2 else _principal_plane(means[0], teachers)
        means, teachers = means @ plane, teachers @ plane
        name = "coordinate" if dimension == 2 else "principal axis"
        axes.set(xlabel=f"{name} 1", ylabel=f"{name} 2")
        axes.set_aspect("equal", adjustable="datalim")
    axes.plot(means[..., 0], means[..., 1], color=COLOURS[0], lw=0.7)
    axes.plot(*means[0].T, label="start", **_START)
    axes.plot(*means[-1].T, label="end", **_END)
    axes.plot(*teachers.T, label="teacher", **_TEACHER)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)


def _principal_plane(students: Array, teachers: Array) -> Array:
    """(d, 2): the teachers' main axes. The students only fill in for those that they lack."""
    centre = teachers.mean(axis=0)
    points = np.vstack([teachers - centre, 1e-6 * (students - centre)])
    return np.linalg.svd(points, full_matrices=False).Vh[:2].T
