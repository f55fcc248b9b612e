"""A run as a row of a table. docs/api.md describes the columns."""

import functools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from multispike.methods.settings import settings_of
from multispike.model.spiked import Model
from multispike.model.theory import Pair
from multispike.simulation.options import METHOD_SETTINGS, Options
from multispike.simulation.outcomes import Outcome
from multispike.simulation.run import Run
from multispike.support.arrays import Array
from multispike.support.formulas import RULED_SETTINGS, rule_of

Row = dict[str, Any]
NO_SPIKE = -1
# The columns of tables, which a method's own field of the same name must leave alone.
_TAKEN = frozenset(
    """seed outcome predicted recovered predicted_count recovered_count any_found first_found
    all_found as_predicted stop end_time risk method own_settings t_end threshold noise device
    reason order dimension snrs weights spike_overlaps samples point estimate low high runs stuck
    undecided failed""".split()  # noqa: SIM905
)


def pairs_text(pairs: Iterable[Pair]) -> str:
    """By spike, so that one permutation has one spelling."""
    return " ".join(f"({spike},{estimator})" for spike, estimator in sorted(pairs))


def row_of(run: Run) -> Row:
    predicted, recovery, end = run.predicted, run.recovery, float(run.times[-1])
    arrivals = run.subspace_times.copy()
    for spike, estimator in recovery.pairs:
        arrivals[estimator] = np.fmin(arrivals[estimator], run.hitting_times[spike, estimator])
    censored = np.isinf(arrivals) & (run.outcome is Outcome.UNDECIDED)
    found = [pair in recovery for pair in predicted] or [False]
    return {
        "seed": run.seed,
        "outcome": str(run.outcome),
        "predicted": pairs_text(predicted),
        "recovered": pairs_text(recovery.pairs),
        "predicted_count": len(predicted),
        "recovered_count": recovery.count,
        "any_found": recovery.count > 0,
        "first_found": found[0],
        "all_found": run.outcome is Outcome.RECOVERED,
        "as_predicted": all(found),
        "stop": str(run.stop),
        "end_time": end,
        **_entries("spike", _spikes(recovery.pairs, len(arrivals))),
        **_entries("predicted_spike", _spikes(predicted, len(arrivals))),
        **_entries("hitting_time", np.where(censored, end, arrivals)),
        **_entries("censored", censored),
        **_entries("m", run.correlations[-1]),
        **_entries("start", run.start_correlations),
        **_entries("predicted_time", run.predicted_times),
        "risk": float(run.risk[-1]),
        **_how(run.options),
        "device": run.device,
        "reason": "",
    }


def failed_row(model: Model, options: Options, seed: int, reason: str) -> Row:
    """The same columns, for a run of which nothing was seen."""
    unknown = np.full((model.rank, model.estimators), math.nan)
    return {
        "seed": seed,
        "outcome": str(Outcome.FAILED),
        **dict.fromkeys(("predicted", "recovered"), ""),
        **dict.fromkeys(("predicted_count", "recovered_count"), 0),
        **dict.fromkeys(("any_found", "first_found", "all_found", "as_predicted"), False),
        "stop": "",
        "end_time": math.nan,
        **_entries("spike", _spikes([], model.estimators)),
        **_entries("predicted_spike", _spikes([], model.estimators)),
        **_entries("hitting_time", unknown[0]),
        **_entries("censored", np.ones(model.estimators, bool)),
        **_entries("m", unknown),
        **_entries("start", unknown),
        **_entries("predicted_time", unknown),
        "risk": math.nan,
        **_how(options),
        "device": "",
        "reason": reason,
    }


def _how(options: Options) -> Row:
    own = {
        f"method_{name}" if name in _TAKEN else name: value
        for name, value in settings_of(options.method).items()
    }
    settings = dict.fromkeys(METHOD_SETTINGS) | own | {"t_end": options.t_end}
    return {
        "method": options.method.name,
        **{name: _cell(value) for name, value in settings.items()},
        **{f"{name}_rule": rule_of(settings[name]) for name in RULED_SETTINGS},
        "own_settings": " ".join(name for name in own if name not in METHOD_SETTINGS),
        "threshold": options.threshold,
        "noise": options.noise,
    }


def _cell(setting: object) -> object:
    if isinstance(setting, float) or setting is None:
        return math.nan if setting is None else float(setting)
    return setting if isinstance(setting, int | str) else str(setting)


def _spikes(pairs: list[Pair], estimators: int) -> Array:
    spikes = np.full(estimators, NO_SPIKE)
    for spike, estimator in pairs:
        spikes[estimator] = spike
    return spikes


def _entries(name: str, values: Array) -> Row:
    return dict(zip(entry_names(name, values.shape), values.ravel().tolist(), strict=True))


@functools.lru_cache(maxsize=64)
def entry_names(name: str, shape: tuple[int, ...]) -> list[str]:
    """The columns that hold an array of this shape, such as m_0_1."""
    return ["_".join([name, *map(str, index)]) for index in np.ndindex(shape)]
