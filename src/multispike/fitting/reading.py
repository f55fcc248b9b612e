"""Decide what a caller's array means, and refuse it if that is unclear."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from multispike.fitting.replicates import FEWEST
from multispike.support.arrays import Array, real_valued
from multispike.support.validation import whole_number

_CHANCE = 1e-4  # of refusing one tensor with independent noise as a stack


def as_stack(tensor: ArrayLike, order: int | None) -> Array:
    """The observations along the first axis, neither copied nor read."""
    array = real_valued("tensor", tensor)
    if order is None:
        order = array.ndim - (array.ndim > 3 and array.shape[0] != array.shape[1])
    else:
        order = whole_number("order", order, 3)
    stack = array[None] if array.ndim == order else array
    if order < 3 or stack.ndim != order + 1 or len(set(stack.shape[1:])) != 1 or not stack.size:
        raise ValueError(
            f"cannot fit an array of shape {array.shape}: it must be a tensor with "
            f"{max(order, 3)} equal axes, or a stack of such tensors along the first axis"
            + ("; for a matrix, use an eigendecomposition" if array.ndim == 2 else "")
        )
    return stack


def as_nulls(null: Iterable[ArrayLike], shape: tuple[int, ...]) -> list[Array]:
    if not isinstance(null, Iterable) or isinstance(null, str):
        raise TypeError(f"null must be a list or stack of tensors of the noise alone, not {null!r}")
    tensors = [real_valued("null", each) for each in null]
    if wrong := {each.shape for each in tensors} - {shape}:
        raise ValueError(
            f"null must be a list or stack of tensors of shape {shape}, not of {wrong.pop()}"
        )
    if len(tensors) < FEWEST:
        raise ValueError(f"null must hold at least {FEWEST} tensors, not {len(tensors)}")
    return tensors


def refuse_a_hidden_stack(tensor: Array, scale: float) -> None:
    """N observations have the shape of one tensor of the next order. Refuse an array whose first
    axis stands apart from the others. `scale` is about the size of its entries."""
    if _only_the_observations_are_symmetric(tensor, scale) or _first_axis_repeats(tensor, scale):
        raise ValueError(
            f"an array of shape {tensor.shape} is ambiguous, and its first axis is unlike the "
            f"others: give order={tensor.ndim - 1} if it is a stack of {len(tensor)} observations, "
            f"or order={tensor.ndim} if it is one tensor"
        )


def _only_the_observations_are_symmetric(tensor: Array, scale: float) -> bool:
    first = np.divide(tensor[0], scale, dtype=float)
    within = np.linalg.norm(first - first.swapaxes(0, 1))
    across = np.linalg.norm(first - np.divide(tensor[:, 0], scale, dtype=float))
    return bool(across > 100 * within + 1e-4 * np.linalg.norm(first))


def _first_axis_repeats(tensor: Array, scale: float) -> bool:
    """In one tensor, the sums over the first and second axes differ by noise alone, which is
    unrelated to their mean. In a stack, the first holds all the signal."""
    first, second = np.zeros((2, *tensor.shape[1:]))
    for index, part in enumerate(tensor):
        part = np.divide(part, scale, dtype=float)
        first += part
        second[index] = part.sum(0)
    # `apart` sums to zero along its first axis, so compare within that subspace.
    apart, together = first - second, first + second - (first + second).mean(0)
    freedom = apart.size - apart[0].size - 1
    lengths = np.linalg.norm(apart), np.linalg.norm(together)
    if lengths[0] <= 1e-4 * lengths[1] or not lengths[1]:
        return False
    chance = math.sqrt(special.betainccinv(0.5, freedom / 2, 2 * _CHANCE))
    return bool(np.vdot(apart, together) > chance * lengths[0] * lengths[1])
