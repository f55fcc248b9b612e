"""A run in words."""

import numpy as np

from multispike.simulation.outcomes import Outcome, Stop, strengths
from multispike.simulation.record import Record

_NEAR = 0.5  # an estimator that rests this near a spike is said to


def summary_of(run: Record) -> str:
    predicted, recovered, recovery = run.predicted, run.recovered, run.recovery
    lines = [
        f"seed {run.seed}, {run.description}, noise {run.noise}, "
        f"to t = {run.times[-1]:.5g} ({run.stop})",
        "spike  estimator  predicted at  recovered at   final m",
    ]
    missing = "not yet" if run.outcome is Outcome.UNDECIDED else "never"
    times = run.predicted_times
    for pair in dict.fromkeys(recovered + predicted):
        expected = f"{times[pair]:.5g}" if pair in predicted and not np.isnan(times[pair]) else "-"
        reached = "in the span" if pair in recovery else missing
        reached = f"{run.hitting_times[pair]:.5g}" if pair in recovered else reached
        final = run.correlations[-1][pair]
        lines.append(f"{pair[0]:5}  {pair[1]:9}  {expected:>12}  {reached:>12}  {final:8.4f}")
    for group in recovery.spans:
        lines.append(
            f"estimators {sorted(group.estimators.tolist())} match the subspace of spikes "
            f"{sorted(group.spikes.tolist())} to {group.cosines(run.correlations[-1])[-1]:.7g}: "
            "at order 2, with ties or overlaps, the subspace is the answer"
        )
    if run.model.spike_overlaps is not None:
        lines.append(
            "the spikes overlap: the prediction is only a heuristic, and orthogonal estimators "
            "cannot all reach 1"
        )
    agreed = sum(pair in recovery for pair in predicted)
    lines.append(
        f"recovered {recovery.count} of {run.model.rank} spikes, "
        f"and {agreed} of the {len(predicted)} predicted pairs"
    )
    return "\n".join([*lines, f"outcome: {run.outcome}{_reason(run)}"])


def _reason(run: Record) -> str:
    if run.outcome is Outcome.RECOVERED:
        return ""
    if run.stop is Stop.BUDGET:
        early = " before its pairs had settled" * (run.recovery.count == run.model.rank)
        return f"; it used up a default run's work or memory{early}: {run.remedy}"
    if run.outcome is Outcome.UNDECIDED:
        return "; the run ended first, and a longer one may find more"
    if run.trapped:
        return "; the other estimators point away from the other spikes, and no noise frees them"
    if run.stop is Stop.ARRIVED:
        return "; no other estimator and spike pull on each other"
    left = strengths(run.model.order, run.correlations[-1]).copy()
    for spike, estimator in run.recovered:
        left[spike] = left[:, estimator] = 0
    if left.max() < min(_NEAR, run.threshold):
        return "; it rests away from the other spikes"
    return f"; it rests at m = {left.max():.3g}, below the threshold {run.threshold:g}"
