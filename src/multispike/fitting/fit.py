"""Estimate spikes and their weights from a tensor: the entry point."""

import functools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from multispike.fitting import reading
from multispike.fitting.candidates import judge_by
from multispike.fitting.floors import EstimatedFloor, Floor, KnownFloor
from multispike.fitting.judgement import Judgement, judge, judge_orthogonal, too_large
from multispike.fitting.own_noise import AgainstNulls, HeldOut, louder_along, standard_errors
from multispike.fitting.replicates import FEWEST, Replicates
from multispike.fitting.residual import Residual
from multispike.fitting.result import Fit
from multispike.fitting.search import Search
from multispike.fitting.selection import Selection
from multispike.support.arrays import Array
from multispike.support.resources import usable_threads
from multispike.support.validation import DEVICES, Progress, one_of, positive_number, whole_number

__all__ = ["Fit", "fit"]

_CHECKABLE = 200  # coefficients, from which a residual can show that it is even noise
_thread_pools = functools.cache(ThreadpoolController)  # finding them takes as long as a small fit


def fit(
    tensor: ArrayLike,
    rank: int | None = None,
    *,
    orthogonal: bool = False,
    noise: float | None = None,
    null: Iterable[ArrayLike] | None = None,
    seed: int = 0,
    order: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    max_iterations: int = 2000,
    progress: Progress | None = None,
) -> Fit:
    """Write the symmetric part of a tensor as Σⱼ wⱼ·aⱼ^⊗p, and say which spikes aⱼ stand above its
    noise.

    Parameters
    ----------
    tensor
        Real, of shape (N,) * p with p ≥ 3; or a stack of M independent observations of it, of shape
        (M, N, …, N), whose mean is fitted. With M ≥ 10, their scatter gives each spike its own
        noise, of any law, and a standard error. Prefer that for moments and cumulants: give one for
        each block of samples. A single tensor's noise is measured from the residual, and must pass
        for even Gaussian noise. The array is read in pieces, so it may come from `open_tensor`.
    rank
        How many spikes to return, at most N. By default the significant ones, which may be none.
    orthogonal
        Return the orthonormal spikes that maximise Σⱼ ⟨T, aⱼ^⊗p⟩², as suits whitened data.
        Otherwise they are the least-squares fit, at any angles.
    noise
        The standard deviation of ⟨W, u^⊗p⟩ for one observation's noise W and a unit vector u. For
        independent entries, that of an entry. If it varies with u, give the largest.
    null
        Instead of `noise`, ten or more tensors of the noise alone, at the size that it has in the
        tensor or in the stack's mean.
    seed
        Fixes the starts of the search, and which observations are held out.
    order
        p. Needed only for a stack with M = N.
    device
        "auto", "cpu" or "gpu".
    threads
        CPU threads, those of BLAS included. By default all.
    max_iterations
        Of the final polish.
    progress
        Called with the number of spikes found, and the number expected.

    Returns
    -------
    Fit
        Its `spikes`, `weights` and `verdicts`. Read its `doubt`, or print its `summary()`.

    Examples
    --------
    >>> stack = np.random.default_rng(0).standard_normal((20, 8, 8, 8))
    >>> stack[:, 0, 0, 0] += 5
    >>> fit(stack).verdicts.tolist()
    ['significant']
    """
    stack = reading.as_stack(tensor, order)
    dimension = stack.shape[1]
    rank = None if rank is None else whole_number("rank", rank, 1)
    if rank and rank > dimension:
        raise ValueError(f"rank {rank} exceeds the tensor's dimension {dimension}: lower the rank")
    if not isinstance(orthogonal, bool | np.bool_):
        raise TypeError(f"orthogonal must be True or False, not {orthogonal!r}")
    if noise is not None and null is not None:
        raise ValueError("noise and null each set the noise floor: give only one")
    noise = None if noise is None else positive_number("noise", noise)
    nulls = [] if null is None else reading.as_nulls(null, stack.shape[1:])
    seed, most = whole_number("seed", seed), whole_number("max_iterations", max_iterations, 1)
    device, cores = one_of("device", device, DEVICES), usable_threads(threads)

    with _thread_pools().limit(limits=None if threads is None else cores, user_api="blas"):
        whole, rng = Residual.of("the tensor", stack, device, cores), np.random.default_rng(seed)
        packed = whole.tensor
        asymmetry = math.sqrt(max(1 - packed.square / packed.dense_square, 0))
        if order is None and len(stack) == 1 and packed.order > 3 and asymmetry > 1e-4:
            reading.refuse_a_hidden_stack(stack[0], packed.scale)
        noise_unit = packed.scale * math.sqrt(len(stack))

        def report(found: int, more: int = 1) -> None:
            if progress:
                progress(min(found, rank or found), rank or found + more)

        search = Search(rank, bool(orthogonal), rng, most, report)
        groups = Replicates.of_stack(stack, whole) if len(stack) >= FEWEST else None
        if noise is not None:
            result = _against(KnownFloor(whole, noise / noise_unit), whole, search)[0]
        elif nulls:
            result = _with_replicates(Replicates.of_nulls(nulls, whole), "null", search)
        elif groups and not groups.are_copies:
            result = _with_replicates(groups, "stack", search)
        else:
            result = _against(EstimatedFloor(whole), whole, search)[0]
        found = result.spikes
        together = np.vstack([found.rows, result.company])
        errors = standard_errors(groups, together) if groups else None
        report(max(len(result.spikes), 1), more=0)

    ranking = np.argsort(-np.abs(found.weights), kind="stable")
    spikes, weights = _in_standard_form(found.rows[ranking], found.weights[ranking], packed.order)
    return Fit(
        spikes=spikes,
        weights=packed.scale * weights,
        noise_floor=float(packed.scale * result.floor),
        residual=math.sqrt(max(found.missed, 0) / packed.square),
        converged=found.converged,
        iterations=found.iterations,
        order=packed.order,
        seed=seed,
        device=whole.device,
        orthogonal=bool(orthogonal),
        floor_source=result.source,
        noise=None if math.isnan(result.noise) else noise_unit * result.noise,
        asymmetry=asymmetry,
        omitted=result.omitted,
        doubt=result.doubt,
        significant=result.significant[ranking],
        standard_errors=None if errors is None else packed.scale * errors[ranking],
    )


def _against(floor: Floor, whole: Residual, search: Search) -> tuple[Judgement, Array]:
    """Judge by one floor for all directions. Also returns the rows of the largest fit tried."""
    selection = Selection(whole, floor, search)
    selection.grow()
    result = judge(selection, None if search.orthogonal else search.rank)
    if search.orthogonal:
        result = judge_orthogonal(selection, result, search.rank, search.rng)
    missed = selection.checks(result.spikes).residual.powers[0]  # summed afresh, in float64
    return replace(result, spikes=replace(result.spikes, missed=missed)), selection.fits[-1].rows


def _with_replicates(replicates: Replicates, source: str, search: Search) -> Judgement:
    """Judge each spike by its own noise. If that is the same everywhere, one floor finds weaker
    spikes, since it needs no data held out and no noise measured along each."""
    whole = replicates.whole
    if replicates.look_even():
        floor = KnownFloor(whole, replicates.level, source, replicates.freedom)
        result, tried = _against(floor, whole, search)
        if source == "null" or result.doubt != too_large(source):
            if not louder_along(replicates, tried):
                return result
        elif whole.freedom(0) >= _CHECKABLE:  # the observations may share some of their noise
            result = _against(EstimatedFloor(whole), whole, search)[0]
            if not result.doubt:
                return result
    test = HeldOut if source == "stack" else AgainstNulls
    return judge_by(test(replicates, search.rng), search)


def _in_standard_form(rows: Array, weights: Array, order: int) -> tuple[Array, Array]:
    """Columns and weights, whose signs make weights, or else largest entries, positive."""
    leading = rows[np.arange(len(rows)), np.abs(rows).argmax(axis=1)]
    signs = np.copysign(1, weights if order % 2 else leading)
    return np.ascontiguousarray(signs * rows.T), signs**order * weights
