"""Which spikes to report, and whether their significance can be judged."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import svdvals

from multispike.fitting.checks import asymmetry_exceeds_noise
from multispike.fitting.floors import EstimatedFloor, rounding_floor
from multispike.fitting.orthogonal import orthogonal_spikes, polish
from multispike.fitting.refinement import cancelling
from multispike.fitting.residual import Spikes
from multispike.fitting.search import padded
from multispike.fitting.selection import Selection
from multispike.model.stiefel import polar
from multispike.support.arrays import Array

_WEAK, _DEPENDENT = 4.0, 0.2  # in floors; a singular value, which is 0.32 at cosines of 0.9
_GAP = 1.5  # between weights
_OWN_NOISE = (
    "Give a stack of ten or more observations, or null=, tensors of the noise alone, or noise=, "
    "its largest standard deviation"
)
_TOO_SMALL = f"so small a tensor leaves too little to measure its noise by. {_OWN_NOISE}"
NOT_ORTHOGONAL = "the tensor's spikes are not orthogonal. Fit it without orthogonal=True"


@dataclass(frozen=True)
class Judgement:
    spikes: Spikes
    significant: Array
    floor: float
    source: str  # of the floor
    noise: float  # the residual's standard deviation; NaN if it has no freedom
    omitted: int  # significant spikes that a given rank has no room for
    doubt: str  # what is not known, and the remedy; or ""
    company: Array  # the rows of spikes that were fitted beside these, and are left out


def judge(selection: Selection, rank: int | None) -> Judgement:
    """Report the supported spikes, cut or padded to a given `rank`."""
    whole, best = selection.whole, selection.supported()
    doubt, floor, noise = _doubt(selection, best), selection.floor(best), whole.level(best)
    if doubt and rank is None and best:
        best = _clear_of_the_rest(selection, best)
    while doubt and cancelling(best, whole.order):  # huge weights would head the list
        best = selection.finished(selection.fits[len(best) - 1])
    company = whole.taken.rows
    if rank is None or rank == len(best):
        spikes = best
    elif rank < len(best) and doubt:
        spikes = selection.finished(selection.fits[rank])
    elif rank < len(best):
        ranking = np.argsort(-np.abs(best.weights))
        spikes, company = whole.some_of(best, ranking[:rank]), best.rows[ranking[rank:]]
    else:
        spikes = padded(whole, best, rank, selection.rng, selection.most)
        if joint := _better_together(selection, spikes, doubt):
            measured = selection.noise.source == "residual"
            remedy = _OWN_NOISE if measured else "Lower the rank, or omit it"
            spikes = joint
            doubt = doubt or (
                f"the evidence supports {len(best)} of the {rank} spikes, and the others change "
                f"their fit. {remedy}"
            )
    floor = max(floor, rounding_floor(spikes))
    significant = (np.abs(spikes.weights) > floor) & (not doubt)
    if not doubt and _too_small(selection) and best.missed > rounding_floor(best) ** 2:
        doubt = _TOO_SMALL  # the spikes that stand out are real, but the residual may hold more
    source = selection.noise.source
    return Judgement(spikes, significant, floor, source, noise, len(company), doubt, company)


def judge_orthogonal(
    selection: Selection, free: Judgement, rank: int | None, rng: np.random.Generator
) -> Judgement:
    """Report orthonormal spikes, against the noise that the `free` ones measured."""
    whole, best, doubt = selection.whole, free.spikes, free.doubt
    spikes = orthogonal_spikes(whole, len(best) if rank is None else rank, rng, selection.most)
    judged = not doubt or bool(free.significant.any())
    if judged and len(best) > 1:
        cost = polish(whole, polar(best.rows), selection.most).missed - best.missed
        # Noise gives each of the angles one variance, and floor² is at least N of those.
        if cost > len(best) * free.floor**2:
            doubt, judged = NOT_ORTHOGONAL, False
    floor, omitted = max(free.floor, rounding_floor(spikes)), max(len(best) - len(spikes), 0)
    significant = (np.abs(spikes.weights) > floor) & judged
    return replace(
        free,
        spikes=spikes,
        significant=significant,
        floor=floor,
        omitted=omitted * judged,
        doubt=doubt,
    )


def too_large(source: str) -> str:
    return f"the residual is larger than {source}= explains. Check its scale, or omit it"


def _too_small(selection: Selection) -> bool:
    size = selection.whole.dimension
    return selection.noise.source == "residual" and selection.whole.freedom(size) <= size


def _clear_of_the_rest(selection: Selection, best: Spikes) -> Spikes:
    """A doubted fit without the spikes that are plainly the noise's. Above a floor that does not
    hold, noise gives spikes without end, which fade without a gap."""
    fits, count = selection.fits, len(best)
    if selection.checks(best).objection or best.missed > selection.noise.most_missed(count):
        gains = -np.diff([each.missed for each in fits[: count + 1]])
        floor = later = EstimatedFloor(selection.whole)(count, best.missed) ** 2
        while count and gains[count - 1] <= min(_WEAK**2 * floor, _GAP**2 * later) < np.inf:
            count, later = count - 1, max(later, gains[count - 1])
    while _adds_no_direction(selection, fits[count]):
        count -= 1
    return best if count == len(best) else selection.finished(fits[count])


def _doubt(selection: Selection, best: Spikes) -> str:
    if selection.cut_short and len(best) == len(selection.fits) - 1:
        return f"the search for further spikes was stopped at {len(best)}. Omit the rank"
    if not best and _too_small(selection):
        return _TOO_SMALL
    if selection.noise.source == "residual" and (reasons := _unlike_noise(selection, best)):
        return ". Also, ".join(reasons)
    if best.missed > max(selection.noise.most_missed(len(best)), rounding_floor(best) ** 2):
        return too_large(selection.noise.source)
    if cancelling(best, selection.whole.order):
        return (
            "two spikes all but cancel, so their weights mean nothing. The tensor holds a term "
            "that is no spike, such as a⊗a⊗b: remove it, or use a Tucker decomposition"
        )
    return ""


def _unlike_noise(selection: Selection, best: Spikes) -> list[str]:
    checks, reasons = selection.checks(best), []
    objection = checks.objection
    if not objection and _adds_no_direction(selection, best):
        objection = "it lies within the span of the spikes, as the sampling noise of a moment does"
    if objection:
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


def _adds_no_direction(selection: Selection, spikes: Spikes) -> bool:
    """Whether the last spike merely fits a residual within the span of the others.

    Such noise can pass the checks, because further spikes soak it up. They give themselves away:
    they are all but dependent, and either weak or no further from the span than noise takes them.
    """
    if len(spikes) < 2 or svdvals(spikes.rows)[-1] > _DEPENDENT:
        return False
    gain = selection.fits[len(spikes) - 1].missed - spikes.missed
    outside = svdvals(spikes.weights[:, None] * spikes.rows)[-1]
    floor = selection.floor(spikes)
    return bool(gain < (_WEAK * floor) ** 2 or outside < floor)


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
