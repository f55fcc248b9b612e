"""The machine's GPUs, and how many processes each can serve."""

import itertools

from multispike.tensors import gpu

_PROCESS_BYTES = 8e8  # what a process takes on a card beside its tensor
_MOST_PROCESSES = 8  # a path keeps its card busy for about a quarter of the time

_kept_to: list[int] = []


def usable_cards() -> list[int]:
    """Those that this process may use. Asking occupies none of them."""
    try:
        import cupy

        return _kept_to or list(range(cupy.cuda.runtime.getDeviceCount()))
    except Exception:  # `gpu_problem` gives the reason once a card is needed
        return []


def keep_to(card: int) -> None:
    """Use this card from now on, and no other."""
    import cupy

    cupy.cuda.Device(card).use()
    _kept_to[:] = [card]


def seats(tensor_bytes: int) -> list[int]:
    """A card for each process that there is room for, with the cards taking turns."""
    import cupy

    room = []
    for card in usable_cards():
        with cupy.cuda.Device(card):
            cupy.get_default_memory_pool().free_all_blocks()
            count = int(gpu.free_bytes() // (tensor_bytes + _PROCESS_BYTES))
        room.append([card] * min(count, _MOST_PROCESSES))
    return [card for turn in itertools.zip_longest(*room) for card in turn if card is not None]
