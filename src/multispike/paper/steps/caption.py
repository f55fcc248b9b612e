"""Step: caption Figure 1 or 2 with what its run shows, and with how often seeds show that."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from multispike.files import storage
from multispike.paper.claims.estimates import proportion
from multispike.paper.steps.gather import gather
from multispike.paper.steps.illustrations import LATEST, follows_rule
from multispike.simulation.outcomes import Outcome
from multispike.simulation.run import Run

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_RULES = {
    "figure1": "the greedy selection is complete and not the identity, and its pairs arrive in "
    f"order, without changing sign, within a factor {LATEST} of their predicted times",
    "figure2": "the noiseless flow recovers the greedy selection by half time, with the weakest "
    "spike last, and the noisy flow recovers all but that pair, in order",
}


def _share(seen: ArrayLike) -> str:
    share = proportion(seen, error_rate=0.05)
    return (
        f"{share.value:.0%} of {share.size} seeds "
        f"(95% interval {share.low:.0%} to {share.high:.0%})"
    )


def _named(pairs: list[tuple[int, int]]) -> str:
    names = (f"m{spike + 1}{estimator + 1}".translate(_LOWERED) for spike, estimator in pairs)
    return ", ".join(names) or "nothing"


def main(
    output: str, run: str, noiseless: str, blocks: list[str], name: str, sweep: dict[str, Any]
) -> None:
    noisy, clean = (Run.restore(storage.read(path)[1]) for path in (run, noiseless))
    model, runs = noisy.model, gather(blocks, **sweep)
    if name == "figure1":
        outcome, shown = "a permutation of all the spikes is recovered", runs.all_found
    else:
        lost = ~runs.recovered.str.contains(f"({np.argmin(model.snrs)},", regex=False)
        outcome = "the weakest spike is lost and the others are recovered"
        shown = lost & (runs.recovered_count == model.rank - 1)
    # A table has no paths, so the seeds that may follow the rule are replayed.
    options = sweep["points"][0]["options"]
    ruled = [
        possible and follows_rule(name, model, options, seed)
        for possible, seed in zip(shown, runs.seed, strict=True)
    ]
    unknown = runs.outcome.isin([Outcome.UNDECIDED, Outcome.FAILED]).mean()
    storage.write_text(
        output,
        f"Correlations under gradient flow on {noisy.noise} noise, for p = {model.order}, "
        f"N = {model.dimension}, M = {model.samples:g} and SNRs "
        f"{', '.join(f'{snr:g}' for snr in model.snrs)} (seed {noisy.seed}). "
        "Colour and marker give the spike i, dashes the estimator j. Recovered pairs are bold, the "
        "noiseless flow is grey, and triangles mark the times that Eq. (1.12) predicts. "
        f"The greedy selection is {_named(noisy.predicted)}; the flow recovers "
        f"{_named(noisy.recovered)}, and the noiseless flow {_named(clean.recovered)}. "
        f"The outcome depends on the seed: by t = {runs.end_time.max():g}, {outcome} for "
        f"{_share(shown)}. At that time {unknown:.0%} of the runs were undecided: short of some "
        f"spike, and still moving. The seed rule asks for more: {_RULES[name]}. "
        f"That is so for {_share(ruled)}.\n",
    )
