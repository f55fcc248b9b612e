"""The exponent α in M ~ N^α at which an event sets in.

The model is logit P = a + b·(log M − α·log N). Grid points share their seeds, which sharpens α, so
the standard error is clustered by seed.
"""

import warnings

import numpy as np
import pandas as pd
from statsmodels.discrete.discrete_model import Logit
from statsmodels.tools.sm_exceptions import ModelWarning

from multispike.paper.claims.estimates import Estimate, with_standard_error


def fitted_alpha(runs: pd.DataFrame, event: str) -> Estimate:
    logs, seen = np.log(runs[["samples", "dimension"]].to_numpy(float)), runs[event].to_numpy(float)
    design = np.column_stack([logs - logs.mean(0), np.ones(len(runs))])
    seeds, no_transition = pd.factorize(runs.seed)[0], Estimate(np.nan, -np.inf, np.inf, len(runs))
    try:
        with warnings.catch_warnings(action="error", category=ModelWarning):
            fit = Logit(seen, design).fit(
                disp=False, cov_type="cluster", cov_kwds={"groups": seeds}
            )
    except (ModelWarning, np.linalg.LinAlgError):
        return no_transition
    by_samples, by_dimension, _ = fit.params
    if by_samples <= 0:
        return no_transition
    sensitivity = np.array([by_dimension / by_samples, -1, 0]) / by_samples
    error = float(np.sqrt(sensitivity @ fit.cov_params() @ sensitivity))
    return with_standard_error(-by_dimension / by_samples, error, len(runs), seeds.max())
