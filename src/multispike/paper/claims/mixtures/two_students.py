"""Level sets, ravine, tube and iterates for one teacher at 0 and two students."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from multispike.mixtures import Mixture
from multispike.mixtures.clusters import Clusters
from multispike.mixtures.descent import METHODS, step
from multispike.mixtures.landscape import Landscape
from multispike.paper.claims.mixtures.setups import on_ravine, unit
from multispike.paper.claims.series import curve, stacked
from multispike.support.arrays import Array

START = Clusters(
    Mixture([0], [1]), np.zeros(2, int), np.array([[1.1], [-0.1]]), np.array([0.35, 0.65])
)
ACROSS = unit(START.weights)
ALONG = np.array([ACROSS[1], -ACROSS[0]])
BREAK = np.full((1, 2), np.nan)


def line(name: str, points: Array) -> pd.DataFrame:
    return curve("landscape", name, *np.transpose(points), tolerance=1e-4)


def level_set(landscape: Landscape, level: float) -> pd.DataFrame:
    def excess(size: float, ray: Array) -> float:
        return landscape.slope(START.at(size * ray[:, None])).loss - level

    angles = np.linspace(0, 2 * np.pi, 97)
    rays = np.outer(np.cos(angles), ALONG) + np.outer(level**0.25 * np.sin(angles), ACROSS)
    return line(
        f"guide: levels of the loss, {level:g}",
        np.array([brentq(excess, 0, 9, (ray,)) * ray for ray in rays]),
    )


def ravine_and_tube(landscape: Landscape) -> pd.DataFrame:
    points = [on_ravine(landscape, each * ALONG[:, None]) for each in np.linspace(-1.2, 1.2, 40)]
    centre = np.array([each.offsets[:, 0] for each in points])
    width = 0.3 * np.outer([each.dispersion**1.5 for each in points], ACROSS)
    tube = np.vstack([centre + width, BREAK, centre - width])
    return stacked(line("theory: ravine", centre), line(r"theory: tube, $\tau$ = 0.3", tube))


def iterates(landscape: Landscape) -> pd.DataFrame:
    state = START
    segments: dict[bool, list[Array]] = {False: [], True: []}
    for _ in range(13):
        following, long = step(state, landscape.slope(state), METHODS["polyak"], False)
        segments[long] += [state.offsets.T, following.offsets.T, BREAK]
        state = following
    return stacked(
        line("steps: short steps", np.vstack(segments[False])),
        line("arrows: Polyak steps", np.vstack(segments[True])),
    )


def two_student_picture() -> pd.DataFrame:
    landscape = Landscape(START, 10)
    levels = (level_set(landscape, each) for each in (1e-4, 1e-3, 1e-2, 5e-2))
    return stacked(*levels, ravine_and_tube(landscape), iterates(landscape))
