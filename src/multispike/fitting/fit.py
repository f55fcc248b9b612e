"""Estimate spikes and their weights from a tensor: the entry point."""

import functools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from multispike.fitting import reading
from multispike.fitting.floors import EstimatedFloor, Floor, KnownFloor
from multispike.fitting.judgement import Judgement, judge, judge_orthogonal
from multispike.fitting.own_noise import (
    AgainstNulls,
    HeldOut,
    Search,
    judge_by,
    louder_along,
    standard_errors,
)
from multispike.fitting.replicates import FEWEST, Replicates
from multispike.fitting.residual import Residual
from multispike.fitting.result import Fit
from multispike.fitting.selection import Selection
from multispike.support.arrays import Array
from multispike.support.resources import usable_threads
from multispike.support.validation import DEVICES, Progress, one_of, positive_number, whole_number

__all__ = ["Fit", "fit"]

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
    """Fit spikes to the symmetric part of a tensor of shape (N,) * p, p ≥ 3.

    Without a `rank`, return as many spikes as stand above the noise, which may be none. The noise
    is measured from the residual, unless `noise` gives the standard deviation of one observation
    along a unit vector, or `null` gives tensors of the noise alone.

    A stack of shape (M, N, …, N) is averaged. If M = N, say so by giving the `order`.
    The tensor is read in pieces, so it may be memory-mapped.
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
        errors = groups and standard_errors(groups, np.vstack([found.rows, result.company]))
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
    selection = Selection(whole, floor, search.rng, search.most)
    selection.grow(search.rank, search.report)
    result = judge(selection, None if search.orthogonal else search.rank)
    if search.orthogonal:
        result = judge_orthogonal(selection, result, search.rank, search.rng)
    missed = selection.checks(result.spikes).residual.powers[0]  # summed afresh, in float64
    return replace(result, spikes=replace(result.spikes, missed=missed)), selection.fits[-1].rows


def _with_replicates(replicates: Replicates, source: str, search: Search) -> Judgement:
    """Judge each spike by its own noise. If that is the same everywhere, one floor finds weaker
    spikes, since it needs no data held out and no noise measured along each."""
    if replicates.look_even():
        floor = KnownFloor(replicates.whole, replicates.level, source, replicates.freedom)
        result, tried = _against(floor, replicates.whole, search)
        if not louder_along(replicates, tried):
            return result
    test = HeldOut if source == "stack" else AgainstNulls
    return judge_by(test(replicates, search.rng), search)


def _in_standard_form(rows: Array, weights: Array, order: int) -> tuple[Array, Array]:
    """Columns and weights, whose signs make weights, or else largest entries, positive."""
    leading = rows[np.arange(len(rows)), np.abs(rows).argmax(axis=1)]
    signs = np.copysign(1, weights if order % 2 else leading)
    return np.ascontiguousarray(signs * rows.T), signs**order * weights
