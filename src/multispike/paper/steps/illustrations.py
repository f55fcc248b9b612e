"""What the paper's Figures 1 and 2 show, and the rule that picks their seeds."""

from typing import Any

import numpy as np

from multispike.model import theory
from multispike.model.spiked import Model
from multispike.model.starts import start_correlations
from multispike.simulation.run import Run
from multispike.simulation.single import simulate

LATEST = 1.5  # the factor by which an arrival in Figure 1 may miss its prediction
_MOST_SEEDS = 1000


def shows_mechanism(run: Run) -> bool:
    """Whether the greedy pairs arrive in order and on time, and never change sign on the way."""
    pairs = tuple(np.transpose(run.predicted))
    signed = run.correlations[:, *pairs] * run.start_correlations[pairs]
    delays = np.log(run.hitting_times[pairs] / run.predicted_times[pairs])
    on_time = (np.abs(delays) <= np.log(LATEST)).all()
    return bool(run.recovered == run.predicted and on_time and (signed > 0).all())


def follows_rule(name: str, model: Model, options: dict[str, Any], seed: int) -> bool:
    """Whether a seed shows what the caption says, in the order of the greedy selection.

    Figure 1 needs a permutation other than the identity, reached by the paper's mechanism. Figure 2
    needs a last spike that the noise loses, though the noiseless flow has it by half time. Cheap
    tests go first.
    """
    predicted = theory.predicted_pairs(model, start_correlations(model, seed))
    if len(predicted) < model.rank:
        return False
    if name == "figure1":
        shuffled = any(spike != estimator for spike, estimator in predicted)
        return shuffled and shows_mechanism(simulate(model, seed=seed, **options))
    clean = simulate(model, seed=seed, noise="none", t_end=options["t_end"] / 2)
    if clean.recovered != predicted or predicted[-1][0] != np.argmin(model.snrs):
        return False
    return simulate(model, seed=seed, **options).recovered == predicted[:-1]


def main(figures: dict[str, dict[str, Any]]) -> None:
    """Step: print the lowest seed that follows the rule, for each figure."""
    for name, settings in figures.items():
        model, options = Model(**settings["model"]), settings["options"]
        seeds = (seed for seed in range(_MOST_SEEDS) if follows_rule(name, model, options, seed))
        print(f"{name}: seed {next(seeds, f'not found below {_MOST_SEEDS}')}", flush=True)
