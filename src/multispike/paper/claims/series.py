"""The tidy table that holds a figure's numbers: one row per plotted point."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from multispike.paper.claims.estimates import Estimate


def curve(
    panel: str, series: str, x: ArrayLike, y: ArrayLike, *, tolerance: ArrayLike
) -> pd.DataFrame:
    """Points without intervals. The artifact check lets `y` move by `tolerance`, but not `x`.

    An infinite tolerance marks a number that depends on the machine, such as a time.
    """
    x, y, tolerance = np.broadcast_arrays(*np.atleast_1d(x, y, tolerance))
    columns = {"x": x, "y": y, "low": np.nan, "high": np.nan, "tolerance": tolerance}
    return pd.DataFrame({"panel": panel, "series": series, **columns}).astype(
        dict.fromkeys(columns, float)
    )


def band(panel: str, series: str, x: ArrayLike, estimates: Sequence[Estimate]) -> pd.DataFrame:
    """Points with confidence intervals."""
    values, low, high, tolerance = np.transpose(
        [(each.value, each.low, each.high, each.tolerance) for each in estimates]
    )
    return curve(panel, series, x, values, tolerance=tolerance).assign(low=low, high=high)


def stacked(*parts: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(parts, ignore_index=True)


def log_curve(panel: str, series: str, x: ArrayLike, y: ArrayLike) -> pd.DataFrame:
    """Deterministic values on a logarithmic axis, which may move by 1%."""
    return curve(panel, series, x, y, tolerance=0.01 * np.abs(y))
