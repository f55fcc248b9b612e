"""The uncertainty of a share."""

from scipy.special import betaincinv


def exact_interval(hits: int, size: int, error_rate: float) -> tuple[float, float]:
    """Clopper and Pearson's, from the quantiles of beta laws."""
    low = betaincinv(hits, size - hits + 1, error_rate / 2) if hits else 0.0
    high = 1 - betaincinv(size - hits, hits + 1, error_rate / 2) if hits < size else 1.0
    return float(low), float(high)
