"""The uncertainty of a share."""

from scipy.stats import binomtest


def exact_interval(hits: int, size: int, error_rate: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    low, high = binomtest(hits, size).proportion_ci(1 - error_rate)
    return float(low), float(high)
