"""Estimate spikes and their weights from a tensor: the entry point."""

import functools
import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from multispike.fitting import reading
from multispike.fitting.floors import EstimatedFloor, Floor, KnownFloor
from multispike.fitting.judgement import judge, judge_orthogonal
from multispike.fitting.nulls import NullFloor
from multispike.fitting.residual import Residual, Spikes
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

        floor: Floor = EstimatedFloor(whole)
        if noise is not None:
            floor = KnownFloor(whole, noise / noise_unit)
        if nulls:
            floor = NullFloor(nulls, whole, rng)

        def report(found: int, more: int = 1) -> None:
            if progress:
                progress(min(found, rank or found), rank or found + more)

        selection = Selection(whole, floor, rng, most)
        selection.grow(rank, report)
        result = judge(selection, None if orthogonal else rank)
        if orthogonal:
            result = judge_orthogonal(selection, result, rank, np.random.default_rng(seed))
        missed = selection.checks(result.spikes).residual.powers[0]
        report(max(len(result.spikes), 1), more=0)

    spikes, weights = _in_standard_form(result.spikes, packed.order)
    return Fit(
        spikes=spikes,
        weights=packed.scale * weights,
        noise_floor=float(packed.scale * result.floor),
        residual=math.sqrt(missed / packed.square),
        converged=result.spikes.converged,
        iterations=result.spikes.iterations,
        order=packed.order,
        seed=seed,
        device=whole.device,
        orthogonal=bool(orthogonal),
        floor_source=floor.source,
        noise=None if math.isnan(result.noise) else noise_unit * result.noise,
        asymmetry=asymmetry,
        omitted=result.omitted,
        doubt=result.doubt,
    )


def _in_standard_form(spikes: Spikes, order: int) -> tuple[Array, Array]:
    """Columns and weights, largest first. Signs make weights, or else largest entries, positive."""
    leading = spikes.rows[np.arange(len(spikes)), np.abs(spikes.rows).argmax(axis=1)]
    signs = np.copysign(1, spikes.weights if order % 2 else leading)
    ranking = np.argsort(-np.abs(spikes.weights), kind="stable")
    columns = np.ascontiguousarray((signs[:, None] * spikes.rows)[ranking].T)
    return columns, (signs**order * spikes.weights)[ranking]
