"""The exponent α in M ~ N^α at which an event sets in.

The model is logit P = a + b·z, where z is log M − α·log N less its value at P = 1/2. A bent curve
adds c·√(1 + z²), which gives the two tails their own slopes. Grid points share their seeds, which
sharpens α, so the standard error is clustered by seed.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from statsmodels.discrete.discrete_model import Logit
from statsmodels.tools.sm_exceptions import ModelWarning

from multispike.paper.claims.estimates import Estimate, with_standard_error
from multispike.support.arrays import Array

_MOST_STEPS, _SETTLED = 50, 1e-7


@dataclass(frozen=True)
class Transition:
    alpha: Estimate
    middle: float  # of log M − α·log N
    coefficients: Array  # a, b and c

    def share(self, samples: ArrayLike, dimension: ArrayLike) -> Array:
        z = np.log(samples) - self.alpha.value * np.log(dimension) - self.middle
        return expit(_basis(z) @ self.coefficients)


def _basis(z: Array) -> Array:
    return np.column_stack([np.ones_like(z), z, np.hypot(1, z)])


def _logit(runs: pd.DataFrame, event: str, design: Array) -> Any:
    """None if the runs show no transition that could be fitted."""
    clusters = {"cov_type": "cluster", "cov_kwds": {"groups": pd.factorize(runs.seed)[0]}}
    try:
        with warnings.catch_warnings(action="error", category=ModelWarning):
            return Logit(runs[event].to_numpy(float), design).fit(disp=False, **clusters)
    except (ModelWarning, np.linalg.LinAlgError):
        return None


def _none(runs: pd.DataFrame) -> Transition:
    return Transition(Estimate(np.nan, -np.inf, np.inf, len(runs)), np.nan, np.zeros(3))


def _alpha(runs: pd.DataFrame, value: float, error: float) -> Estimate:
    return with_standard_error(value, error, len(runs), runs.seed.nunique() - 1)


def straight_transition(runs: pd.DataFrame, event: str) -> Transition:
    logs = np.log(runs[["samples", "dimension"]].to_numpy(float))
    fit = _logit(runs, event, np.column_stack([logs - logs.mean(0), np.ones(len(runs))]))
    if fit is None or fit.params[0] <= 0:
        return _none(runs)
    by_samples, by_dimension, constant = fit.params
    sensitivity = np.array([by_dimension / by_samples, -1, 0]) / by_samples
    error = float(np.sqrt(sensitivity @ fit.cov_params() @ sensitivity))
    alpha = _alpha(runs, -by_dimension / by_samples, error)
    middle = logs.mean(0) @ [1, -alpha.value] - constant / by_samples
    return Transition(alpha, middle, np.array([0, by_samples, 0]))


def bent_transition(runs: pd.DataFrame, event: str) -> Transition:
    """By Gauss–Newton steps in α from the straight fit, which also places the bend."""
    first = straight_transition(runs, event)
    alpha, coefficients = first.alpha.value, first.coefficients
    log_samples, log_dimension = np.log(runs[["samples", "dimension"]].to_numpy(float)).T
    for _ in range(_MOST_STEPS if np.isfinite(alpha) else 0):
        middle = first.middle + (first.alpha.value - alpha) * log_dimension.mean()
        z = log_samples - alpha * log_dimension - middle
        steepness = coefficients[1] + coefficients[2] * z / np.hypot(1, z)
        by_alpha = -steepness * (log_dimension - log_dimension.mean())
        if (fit := _logit(runs, event, np.column_stack([_basis(z), by_alpha]))) is None:
            break
        alpha, coefficients = alpha + fit.params[3], fit.params[:3]
        if abs(fit.params[3]) < _SETTLED:
            return Transition(_alpha(runs, alpha, fit.bse[3]), middle, coefficients)
    return _none(runs)


def fitted_alpha(runs: pd.DataFrame, event: str) -> Estimate:
    """From the straight fit, which needs only a few values of M."""
    return straight_transition(runs, event).alpha
