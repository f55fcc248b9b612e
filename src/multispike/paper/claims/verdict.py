"""The one rule that turns measurements into verdicts."""

import math
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from multispike.paper.claims.estimates import Estimate


class Verdict(StrEnum):
    HOLDS = "holds"
    HOLDS_AS_CORRECTED = "holds as corrected"
    FAILS = "fails"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Prediction:
    """The values that a statement allows, and how closely they must be pinned down.

    The statement fails if the interval misses [low, high]. It holds if the interval meets that
    range and reaches no more than `resolution` beyond it. Otherwise there are too few samples.
    A resolution is at least the width of the interval at the planned sample size, so that chance
    does not decide between holding and being inconclusive.
    """

    low: float = -math.inf
    high: float = math.inf
    resolution: float = 0.0

    def judge(self, estimate: Estimate) -> Verdict:
        if estimate.high < self.low or estimate.low > self.high:
            return Verdict.FAILS
        low, high = self.low - self.resolution, self.high + self.resolution
        if low <= estimate.low and estimate.high <= high:
            return Verdict.HOLDS
        return Verdict.INCONCLUSIVE

    def __str__(self) -> str:
        if self.low == self.high:
            return f"= {self.low:.4g}"
        if math.isclose(self.low, self.high, rel_tol=1e-3):
            return f"{(self.low + self.high) / 2:.4g} ± {(self.high - self.low) / 2:.2g}"
        if self.low == -math.inf:
            return f"≤ {self.high:.4g}"
        if self.high == math.inf:
            return f"≥ {self.low:.4g}"
        return f"{self.low:.4g} to {self.high:.4g}"


def near(value: float, *, allowance: float = 0.0, resolution: float = 0.0) -> Prediction:
    """A point prediction. An `allowance` is for limits, which finite sizes only approach."""
    return Prediction(value - allowance, value + allowance, resolution)


# For identities: an error no larger than float64 arithmetic explains.
ROUNDING = Prediction(high=1e-10)


@dataclass(frozen=True)
class Printed:
    """The form in which the paper prints a statement that needs correcting, put to the test."""

    form: str
    prediction: Prediction
    estimate: Estimate

    @property
    def verdict(self) -> Verdict:
        return self.prediction.judge(self.estimate)


@dataclass(frozen=True, kw_only=True)
class Check:
    """One row of the claims table.

    `control` is the same measurement with the planted `fault`; the same prediction judges it.
    Where the fault lies in the statement instead, `faulty_prediction` does. A check has no control
    where no fault has a meaning. `ours` marks a check of this package, and of no paper.
    """

    statement: str
    quantity: str
    prediction: Prediction
    estimate: Estimate
    fault: str = ""
    control: Estimate | None = None
    printed: Printed | None = None
    faulty_prediction: Prediction | None = None
    ours: bool = False

    def __post_init__(self) -> None:
        if bool(self.fault) != (self.control is not None):
            raise ValueError(f"{self.statement}: give a fault and its control, or neither")

    @property
    def control_rejected(self) -> bool:
        prediction = self.faulty_prediction or self.prediction
        return self.control is not None and prediction.judge(self.control) is Verdict.FAILS

    @property
    def verdict(self) -> Verdict:
        verdict = self.prediction.judge(self.estimate)
        if verdict is not Verdict.HOLDS:
            return verdict
        if self.control and not self.control_rejected:  # a check that cannot fail shows nothing
            return Verdict.INCONCLUSIVE
        if self.printed is None:
            return verdict
        as_printed = self.printed.verdict
        return Verdict.HOLDS_AS_CORRECTED if as_printed is Verdict.FAILS else as_printed

    def row(self) -> dict[str, object]:
        printed, control = self.printed, self.control
        return {
            "statement": self.statement,
            "quantity": self.quantity,
            "prediction": str(self.prediction),
            "resolution": self.prediction.resolution,
            "estimate": self.estimate.value,
            "low": self.estimate.low,
            "high": self.estimate.high,
            "sample_size": self.estimate.size,
            "verdict": str(self.verdict),
            "control": "rejected" if self.control_rejected else "missed" if control else "none",
            "fault": self.fault,
            "control_estimate": control.value if control else math.nan,
            "printed_form": printed.form if printed else "",
            "printed_prediction": str(printed.prediction) if printed else "",
            "printed_estimate": printed.estimate.value if printed else math.nan,
            "printed_verdict": str(printed.verdict) if printed else "",
            "ours": self.ours,
            "tolerance": self.estimate.tolerance,
            "control_tolerance": control.tolerance if control else math.nan,
            "printed_tolerance": printed.estimate.tolerance if printed else math.nan,
        }


@dataclass(frozen=True)
class Findings:
    """What a study returns: its checks, and the numbers of each of its figures by name."""

    checks: list[Check]
    figures: dict[str, pd.DataFrame]
