"""Which spikes to report, and whether their significance can be judged."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import svdvals

from multispike.fitting.checks import asymmetry_exceeds_noise
from multispike.fitting.floors import rounding_floor
from multispike.fitting.orthogonal import orthogonal_spikes, polish
from multispike.fitting.refinement import cancelling
from multispike.fitting.residual import Spikes
from multispike.fitting.selection import Selection
from multispike.model.stiefel import polar

_WEAK, _DEPENDENT = 4.0, 0.2  # in floors; a singular value, which is 0.32 at cosines of 0.9
_OWN_NOISE = "Give null=, tensors of the noise alone, or noise=, its largest standard deviation"
_TOO_SMALL = f"so small a tensor leaves too little to measure its noise by. {_OWN_NOISE}"


@dataclass(frozen=True)
class Judgement:
    spikes: Spikes
    floor: float
    noise: float  # the residual's standard deviation; NaN if it has no freedom
    omitted: int  # significant spikes that a given rank has no room for
    doubt: str  # why significance is not known, and the remedy; or ""


def judge(selection: Selection, rank: int | None) -> Judgement:
    """Report the supported spikes, cut or padded to a given `rank`."""
    whole, best = selection.whole, selection.supported()
    doubt, floor = _doubt(selection, best), selection.floor(best)
    freedom = whole.freedom(len(best))
    noise = math.sqrt(max(best.missed, 0) / freedom) if freedom > 0 else math.nan
    while doubt and cancelling(best, whole.order):  # huge weights would head the list
        best = selection.finished(selection.fits[len(best) - 1])
    if rank is None or rank == len(best):
        spikes = best
    elif rank < len(best) and doubt:
        spikes = selection.finished(selection.fits[rank])
    elif rank < len(best):  # refitted alone, they would drift towards those left out
        kept = np.argsort(-np.abs(best.weights))[:rank]
        spikes = replace(best, rows=best.rows[kept], weights=best.weights[kept])
        spikes = replace(spikes, missed=whole.minus(spikes).powers[0])
    else:
        spikes = selection.padded(best, rank)
        if joint := _better_together(selection, spikes, doubt):
            measured = selection.noise.source == "residual"
            remedy = _OWN_NOISE if measured else "Lower the rank, or omit it"
            spikes = joint
            doubt = doubt or (
                f"the evidence supports {len(best)} of the {rank} spikes, and the others change "
                f"their fit. {remedy}"
            )
    floor = max(floor, rounding_floor(spikes))
    return Judgement(spikes, floor, noise, 0 if doubt else max(len(best) - len(spikes), 0), doubt)


def judge_orthogonal(
    selection: Selection, free: Judgement, rank: int | None, rng: np.random.Generator
) -> Judgement:
    """Report orthonormal spikes, against the noise that the `free` ones measured."""
    whole, best, doubt = selection.whole, free.spikes, free.doubt
    spikes = orthogonal_spikes(whole, len(best) if rank is None else rank, rng, selection.most)
    if not doubt and len(best) > 1:
        cost = polish(whole, polar(best.rows), selection.most).missed - best.missed
        # Noise gives each of the angles one variance, and floor² is at least N of those.
        if cost > len(best) * free.floor**2:
            doubt = "the tensor's spikes are not orthogonal. Fit it without orthogonal=True"
    omitted = 0 if doubt else max(len(best) - len(spikes), 0)
    return Judgement(spikes, max(free.floor, rounding_floor(spikes)), free.noise, omitted, doubt)


def _doubt(selection: Selection, best: Spikes) -> str:
    if selection.cut_short and len(best) == len(selection.fits) - 1:
        return f"the search for further spikes was stopped at {len(best)}. Omit the rank"
    if selection.noise.source == "residual":
        size = selection.whole.dimension
        if not best and selection.whole.freedom(size) <= size:
            return _TOO_SMALL
        if reasons := _unlike_noise(selection, best):
            return ". Also, ".join(reasons)
    if best.missed > max(selection.noise.most_missed(len(best)), rounding_floor(best) ** 2):
        given = selection.noise.source
        return f"the residual is larger than {given}= explains. Check its scale, or omit it"
    if cancelling(best, selection.whole.order):
        return (
            "two spikes all but cancel, so their weights mean nothing. The tensor holds a term "
            "that is no spike, such as a⊗a⊗b: remove it, or use a Tucker decomposition"
        )
    return ""


def _unlike_noise(selection: Selection, best: Spikes) -> list[str]:
    checks, reasons = selection.checks(best), []
    if objection := checks.objection or _absorbed(selection, best):
        reasons.append(
            "the residual is unlike the even Gaussian noise that the floor assumes: "
            f"{objection}. {_OWN_NOISE}"
        )
    if asymmetry_exceeds_noise(checks.residual):
        reasons.append(
            "the tensor is further from symmetric than even noise explains. If its axes differ in "
            "meaning, use a general CP decomposition such as TensorLy's. If not, mend any stray "
            "entries, or average it over the orders of its axes"
        )
    return reasons


def _absorbed(selection: Selection, best: Spikes) -> str:
    """Noise that grows along strong spikes can pass the checks, because further spikes soak it up.
    Those gain little and add no direction of their own."""
    if len(best) < 2:
        return ""
    gain = selection.fits[len(best) - 1].missed - best.missed
    if gain < (_WEAK * selection.floor(best)) ** 2 and svdvals(best.rows)[-1] < _DEPENDENT:
        return "it has weak spikes in the span of the others, as the noise of a moment does"
    return ""


def _better_together(selection: Selection, padded: Spikes, doubt: str) -> Spikes | None:
    """The joint fit of as many spikes, if it gains more than one spike of noise would. That
    happens in small tensors, whose spikes can be real and yet too many to prove."""
    rank, whole = len(padded), selection.whole
    if rank < len(selection.fits):
        joint = selection.finished(selection.fits[rank])
    elif doubt or whole.freedom(2 * rank) <= 0:
        joint = selection.finished(padded)
    else:
        return None
    variance = joint.missed / max(whole.freedom(rank), 1)
    margin = 0 if doubt else whole.order * whole.dimension * rank * variance
    gain = padded.missed - joint.missed
    better = gain > max(margin, rounding_floor(joint) ** 2)
    return joint if better and not cancelling(joint, whole.order) else None
