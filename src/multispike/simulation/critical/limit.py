"""`critical_limit`: draws of the limit law, as a table like that of an ensemble."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from multispike.model import theory, timescales
from multispike.model.rules import resolved
from multispike.model.spiked import Model
from multispike.simulation.critical.paths import LONGEST_NOISE_TIME, MOST_STEPS, PACE
from multispike.simulation.critical.race import NO_SPIKE, Race, Selection
from multispike.simulation.grid import labels_of, require_few_runs
from multispike.simulation.outcomes import Outcome, Stop
from multispike.simulation.rows import entry_names, pairs_text
from multispike.support.arrays import Array
from multispike.support.formulas import rule_of
from multispike.support.resources import require_memory
from multispike.support.validation import number_within, whole_number

_LARGEST = 1e300
_STRONGEST = 1e30  # of λ√c: the steps grow in number with its logarithm
_BYTES_PER_PAIR, _BYTES_PER_DRAW = 100, 600


def critical_limit(
    model: Model,
    draws: int = 10_000,
    *,
    temperature: float | str = 0,
    t_end: float | str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """What an ensemble of this model becomes as N → ∞, with M/N^(p−2), T√M and t/√M held fixed.

    Each of the `draws` is a row, with those columns of `ensemble` that have a limit, in the model's
    own units. No constant is fitted, and the solver's error in a share is below 0.003. The order is
    3 or more, and the spikes are orthogonal.

    `temperature` is 0 for gradient flow, or the T of Langevin dynamics. `t_end` is by default the
    horizon of a default run. Both may be rules in N, M and p, such as "3 M^(1/2)". A horizon beyond
    noise time 10,000, or less when hot, is refused with the longest that would serve.
    """
    race = checked_race(model, temperature, t_end)
    draws, seed = whole_number("draws", draws, 1), whole_number("seed", seed)
    require_few_runs(draws)
    size = draws * (_BYTES_PER_PAIR * model.rank * model.estimators + _BYTES_PER_DRAW)
    require_memory(f"a table of {draws} draws", size, "ask for fewer")
    settings = {
        "method": "langevin" if race.temperature else "gradient_flow",
        "temperature": _number("temperature", temperature, model) or math.nan,
        "t_end": math.nan if t_end is None else _number("t_end", t_end, model),
        "temperature_rule": rule_of(temperature),
        "t_end_rule": rule_of(t_end),
        "noise": "limit",
    }
    columns = _drawn(model, race, draws, seed, open_ended=t_end is None)
    table = pd.DataFrame(labels_of(model, "") | columns | settings)
    table.attrs = {"model": asdict(model), "interrupted": False}
    return table


def _number(name: str, value: float | str, model: Model) -> float:
    return float(number_within(name, resolved(name, value, model), 0, _LARGEST))


def _require_a_limit(model: object) -> None:
    if not isinstance(model, Model):
        raise TypeError(f"model must be a Model, not {model!r}")
    if model.order == 2:
        raise ValueError(
            "the critical limit needs order 3 or more: at order 2 correlations grow exponentially "
            "and never blow up, so the wait lengthens like log N. Use `ensemble`"
        )
    if model.spike_overlaps is not None:
        raise ValueError(
            "the critical limit needs orthogonal spikes: with spike_overlaps, the pairs are not "
            "independent, and an arrival moves the other spikes' correlations. Use `ensemble`"
        )


def checked_race(model: Model, temperature: float | str, t_end: float | str | None) -> Race:
    """The model in the units in which it has a limit. It refuses what cannot be solved."""
    _require_a_limit(model)
    root, weights = math.sqrt(model.samples), np.array(model.weights)
    heat, ends = _number("temperature", temperature, model), np.zeros(model.estimators)
    if t_end is not None:
        ends[:] = _number("t_end", t_end, model) / root
    elif weights.any():
        longest = timescales.noise_times(model)[weights > 0] / weights[weights > 0]
        ends[:] = longest.max()
        ends[weights > 0] = longest
        ends = np.minimum(ends, timescales.thermal_horizon(model, heat) / root)
    scale = root * model.typical_correlation ** (model.order - 2)
    strengths = np.array(model.snrs) * scale
    if strengths.max() > _STRONGEST:
        raise ValueError(
            f"λ·√(M/N^(p−2)) is {strengths.max():.3g}, and must be at most {_STRONGEST:g}"
        )
    race = Race(model.order, strengths, weights, heat * root, ends, PACE)
    reaches = {j: min(race.grid(j)[-1], LONGEST_NOISE_TIME) / weights[j] for j in race.pulled}
    if short := [reach for j, reach in reaches.items() if reach < ends[j] * (1 - 1e-12)]:
        raise ValueError(
            f"the critical limit reaches only t = {min(short) * root:.4g} for this model and "
            f"temperature, not {ends.max() * root:.4g}: set t_end below that. It is limited to a "
            f"noise time μt/√M of {LONGEST_NOISE_TIME:,} and to {MOST_STEPS} steps, which shorten "
            f"as T√M/μ grows; here T√M is {race.temperature:.3g}"
        )
    return race


def _drawn(model: Model, race: Race, draws: int, seed: int, open_ended: bool) -> dict[str, Any]:
    rng, root = np.random.default_rng(seed), math.sqrt(model.samples)
    starts = rng.standard_normal((draws, model.rank, model.estimators))
    spikes, times = race.run(starts, rng)
    # A default run ends once any estimator has been lost for too long.
    end = np.where(np.isinf(times), race.ends, race.ends.max()).min(1, keepdims=True)
    spikes, times = np.where(times > end, NO_SPIKE, spikes), np.where(times > end, math.inf, times)

    starts *= model.typical_correlation
    predicted_times = theory.predicted_times(model, starts, level=math.inf)
    predicted = Selection(predicted_times.copy()).settle()
    found, wanted = spikes != NO_SPIKE, predicted.spikes != NO_SPIKE
    agreed, count = wanted & (spikes == predicted.spikes), found.sum(1)
    arrived = count == min(np.count_nonzero(model.snrs), np.count_nonzero(model.weights))
    censored = ~found & ~arrived[:, None]
    outcome = np.where(arrived, Outcome.STUCK, Outcome.UNDECIDED)
    return {
        "draw": np.arange(draws),
        "outcome": np.where(count == model.rank, Outcome.RECOVERED, outcome),
        "predicted": _texts(predicted.spikes),
        "recovered": _texts(spikes),
        "predicted_count": wanted.sum(1),
        "recovered_count": count,
        "any_found": count > 0,
        "first_found": agreed[np.arange(draws), predicted.times.argmin(1)],
        "all_found": count == model.rank,
        "as_predicted": wanted.any(1) & (agreed == wanted).all(1),
        "stop": np.where(arrived, Stop.ARRIVED, Stop.HORIZON) if open_ended else str(Stop.END),
        "end_time": root
        * np.where(arrived & open_ended, np.where(found, times, 0).max(1), end[:, 0]),
        **_entries("spike", spikes),
        **_entries("predicted_spike", predicted.spikes),
        **_entries("hitting_time", root * np.where(censored, end, times)),
        **_entries("censored", censored),
        **_entries("start", starts),
        **_entries("predicted_time", predicted_times),
    }


def _texts(spikes: Array) -> Array:
    kinds, which = np.unique(spikes, axis=0, return_inverse=True)
    texts = [pairs_text((i, j) for j, i in enumerate(each) if i != NO_SPIKE) for each in kinds]
    return np.array(texts, object)[which.ravel()]


def _entries(name: str, values: Array) -> dict[str, Array]:
    """A column for each entry of the arrays in `values`, which has one for each draw."""
    columns = values.reshape(len(values), -1).T
    return dict(zip(entry_names(name, values.shape[1:]), columns, strict=True))
