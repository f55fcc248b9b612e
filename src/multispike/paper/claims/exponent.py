"""The exponent α in M ~ N^α at which an event sets in, as `ms.sample_complexity` fits it."""

import math

import pandas as pd

from multispike.paper.claims.estimates import Estimate, with_standard_error
from multispike.simulation.power_law import fitted_law


def fitted_alpha(runs: pd.DataFrame, event: str) -> Estimate:
    """Runs that do not bracket a transition, as at a small effort, leave α unknown."""
    try:
        law = fitted_law(runs, event)
    except ValueError:
        return Estimate(math.nan, -math.inf, math.inf, len(runs))
    return with_standard_error(law.exponent, law.standard_error, len(runs), law.seeds - 1)
