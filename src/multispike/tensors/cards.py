"""The machine's GPUs: which this process may use, in what order, and what has gone wrong on each.

A process works on one card at a time, CuPy's current one. Moving to a card opens it, which takes
memory there and, in exclusive-process mode, shuts every other process out. So a card is opened
only when it is needed.
"""

import functools
import itertools
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

NOT_INSTALLED = "CuPy is not installed (it comes with the extra cuda13 or cuda12)"
_PROCESS_BYTES = 8e8  # what a process takes on a card beside its tensor
_MOST_PROCESSES = 8  # a path keeps its card busy for about a quarter of the time

faults: dict[int, str] = {}  # why each card that has failed this process did so
_kept_to: list[int] = []


class CardError(Exception):
    """Work failed because of its card, so another card or the CPU may still do it."""


class CardFaultError(CardError, ValueError):
    """The card is absent, taken or broken."""


class CardFullError(CardError, MemoryError):
    """The card works, but has too little free memory."""


@functools.cache
def say_once(message: str) -> None:
    logging.getLogger("multispike").warning(message)


def fault_of(error: BaseException) -> str:
    cause = error.__cause__ or error  # CuPy wraps a failed import in a banner of advice
    reason = next(iter(str(cause).strip().splitlines()), type(cause).__name__)
    return f"CuPy cannot run a kernel ({reason})"


@functools.cache
def census() -> tuple[int, str]:
    """How many cards there are, and why none if so. Asking opens none of them."""
    try:
        import cupy

        return cupy.cuda.runtime.getDeviceCount(), "CuPy finds no card"
    except Exception as error:  # CuPy has no common base for driver and library errors
        missing = isinstance(error, ModuleNotFoundError) and error.name == "cupy"
        return 0, NOT_INSTALLED if missing else fault_of(error)


def usable_cards() -> list[int]:
    """Those that this process may try, in that order: its current one first, unless it was told."""
    if _kept_to or not (count := census()[0]):
        return list(_kept_to)
    return sorted(range(count), key=lambda card: card != current_card())


def keep_to(card: int, *spares: int) -> None:
    """From now on use this card alone, or else the first of the spares that serves."""
    _kept_to[:] = [card, *spares]


def current_card() -> int:
    import cupy

    return int(cupy.cuda.Device().id)


def move_to(card: int) -> None:
    import cupy

    with watching(card):
        cupy.cuda.Device(card).use()


@contextmanager
def watching(card: int) -> Iterator[None]:
    """Turn CuPy's errors into a `CardError`. A fault is remembered, while a lack of room passes."""
    try:
        yield
    except MemoryError as error:
        raise CardFullError(f"GPU {card} ran out of memory ({error})") from error
    except RuntimeError as error:  # the base of the driver's errors and of the runtime's
        faults[card] = fault_of(error)
        raise CardFaultError(f"on GPU {card}, {faults[card]}") from error


def seats(tensor_bytes: int, most: int) -> list[int]:
    """A card for each of at most this many processes, with the cards taking turns. The first seat
    is this process's own, on its current card."""
    own = current_card()
    rooms = [[own] * max(_room(own, tensor_bytes), 1)]
    for card in [] if _kept_to else usable_cards()[1:]:
        if len(rooms) < most and card not in faults and (room := _room(card, tensor_bytes)):
            rooms.append([card] * room)
    with suppress(CardError):  # the next run finds that out for itself
        move_to(own)
    turns = itertools.chain.from_iterable(itertools.zip_longest(*rooms))
    return [card for card in turns if card is not None][:most]


def _room(card: int, tensor_bytes: int) -> int:
    """How many processes a card can serve."""
    import cupy

    runtime = cupy.cuda.runtime
    with suppress(CardError), watching(card):
        if runtime.deviceGetAttribute(runtime.cudaDevAttrComputeMode, card):
            return 1  # it is exclusive, and a look at its memory would take that one seat
        move_to(card)
        cupy.get_default_memory_pool().free_all_blocks()
        free = cupy.cuda.Device().mem_info[0]
        return min(int(free // (tensor_bytes + _PROCESS_BYTES)), _MOST_PROCESSES)
    return 0
