"""A packed form on a GPU. This module imports without CuPy, so CI can compile its kernels."""

import functools
import itertools
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from multispike.kernels.monomials import monomial_count
from multispike.support.arrays import Array
from multispike.support.resources import gigabytes
from multispike.tensors import cards
from multispike.tensors.cards import CardError, CardFaultError, CardFullError

SOURCE = Path(__file__).with_suffix(".cu").read_text(encoding="utf-8")
MOST_POINTS = 4  # per launch; more would spill registers
_SIDE, _TILES_PER_RUN, _FRACTION_BITS = 16, 8, 40

_living: "weakref.WeakSet[GpuForm]" = weakref.WeakSet()


def compile_options(order: int, points: int) -> tuple[str, ...]:
    return f"-DP={order}", f"-DR={points}", f"-DFRACTION_BITS={_FRACTION_BITS}"


@functools.cache
def _kernel(name: str, order: int, points: int) -> Any:
    import cupy

    return cupy.RawModule(code=SOURCE, options=compile_options(order, points)).get_function(name)


def gpu_problem() -> str | None:
    """Why no GPU can be used, or None if one works. That one is then the current card."""
    try:
        form_on_a_card(3, 1, 0, insist=True)
    except CardError as error:
        return str(error)
    return None


def form_on_a_card(order: int, variables: int, needed: int, *, insist: bool) -> "GpuForm":
    """An empty form on the first card that works and has `needed` bytes free, or a `CardError`.

    Cards that have failed before are left out, or with `insist` are tried last.
    """
    usable, rooms = cards.usable_cards(), []
    sound = [card for card in usable if card not in cards.faults]
    faulty = [card for card in usable if card in cards.faults]
    # Whoever holds a form may hold other arrays beside it, which work only on the current card.
    held = [each.card for each in _living if each.card == cards.current_card() in sound]
    for card in held[:1] or sound + faulty * insist:
        try:
            cards.move_to(card)
            _try_a_kernel(card)
            with cards.watching(card):
                free = free_bytes()
            cards.faults.pop(card, None)
            if needed <= free:
                return GpuForm(order, variables)
            rooms.append(free)
        except CardFullError:
            rooms.append(0)
        except CardFaultError:
            continue
    if rooms:
        raise CardFullError(f"only {gigabytes(max(rooms))} is free")
    raise CardFaultError(cards.faults[usable[0]] if usable else cards.census()[1])


@functools.cache
def _try_a_kernel(card: int) -> None:
    """On the current card. Only a success is cached."""
    try:
        GpuForm(3, 1).draw(0)
    except CardError:
        raise
    except Exception as error:  # a library is missing, or the compiler does not know the card
        cards.faults[card] = cards.fault_of(error)
        raise CardFaultError(cards.faults[card]) from error


def gpu_name() -> str:
    import cupy

    return str(cupy.cuda.runtime.getDeviceProperties(cards.current_card())["name"].decode())


def free_bytes() -> int:
    import cupy

    return int(cupy.cuda.Device().mem_info[0] + cupy.get_default_memory_pool().free_bytes())


def tile_bytes(variables: int, order: int) -> int:
    """Memory for the tiles, padding included."""
    if order <= 3:
        return 4 * _SIDE**order * monomial_count(-(-variables // _SIDE), order)
    return sum(
        tile_bytes(size, 3) * monomial_count(variables - size + 1, order - 4)
        for size in range(1, variables + 1)
    )


def pass_cost(variables: int, order: int) -> float:
    """`Form.cost` on a GPU: a round trip, and a reading of the tiles."""
    return 2e5 + tile_bytes(variables, order) / 1000


def _ranks_within(counts: Array) -> Array:
    """0, …, counts[0] − 1, 0, …, counts[1] − 1, …"""
    return np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)


@functools.lru_cache(maxsize=2)
def plan_runs(variables: int, order: int) -> Array:
    """One row per `Run` of the kernel source, longest first so that the GPU finishes evenly."""
    blocks = -(-variables // _SIDE)
    i, j = np.tril_indices(blocks) if order > 2 else (np.zeros(blocks, int), np.arange(blocks))
    per_pair = j // _TILES_PER_RUN + 1
    i, j, first = i.repeat(per_pair), j.repeat(per_pair), _ranks_within(per_pair) * _TILES_PER_RUN
    cubic = np.column_stack([i, j, first, np.minimum(first + _TILES_PER_RUN, j + 1)])
    rising = itertools.combinations_with_replacement(range(variables), max(order - 3, 0))
    leads = np.array([(variables - 1, *reversed(lead)) for lead in rising])
    per_lead = np.searchsorted(i, leads[:, -1] // _SIDE, side="right")
    runs = np.hstack([cubic[_ranks_within(per_lead)], leads.repeat(per_lead, axis=0)])
    lengths = runs[:, 3] - runs[:, 2]
    runs = np.column_stack([lengths.cumsum() - lengths, runs])
    return runs[np.argsort(-lengths, kind="stable")].astype(np.int32)


class GpuForm:
    """The GPU's `Form`, on the current card. Only points and gradients cross to the host."""

    def __init__(self, order: int, variables: int) -> None:
        import cupy

        self.order, self.variables, self._cupy = order, variables, cupy
        self.width = -(-variables // _SIDE) * _SIDE
        self.cost, self.card = pass_cost(variables, order), cards.current_card()
        self._buffers: dict[int, tuple[Array, Any, Any]] = {}
        with cards.watching(self.card):
            self.runs = cupy.asarray(plan_runs(variables, order))
            self.tiles = cupy.empty(tile_bytes(variables, order) // 4, np.float32)
        _living.add(self)

    def draw(self, key: int) -> None:
        with cards.watching(self.card):
            self._fill(np.uintp(0), key)

    def load(self, coefficients: Array) -> None:
        with cards.watching(self.card):
            self._fill(self._cupy.asarray(coefficients.astype(np.float32)), 0)

    def gradient(self, points: Array) -> Array:
        with cards.watching(self.card):
            if len(points) not in self._buffers:
                host = np.zeros((len(points), self.width), np.float32)
                sums = self._cupy.empty(host.shape, np.int64)
                self._buffers[len(points)] = host, self._cupy.asarray(host), sums
            host, device, sums = self._buffers[len(points)]
            host[:, : self.variables] = points[:, : self.variables]
            device.set(host)
            self.launch(device, sums)
            return sums.get() * 2.0**-_FRACTION_BITS

    def launch(self, points: Any, sums: Any) -> None:
        """Queue the gradient of device rows of `width` floats, as 64-bit fixed point in `sums`."""
        sums.data.memset_async(0, sums.nbytes)
        launches = -(-len(points) // MOST_POINTS)
        cuts = [len(points) * k // launches for k in range(launches + 1)]
        for first, end in itertools.pairwise(cuts):
            rows = (points, sums) if launches == 1 else (points[first:end], sums[first:end])
            arguments = (self.tiles, self.runs, *rows, np.int32(self.width))
            _kernel("form_gradient", self.order, end - first)((len(self.runs),), (64,), arguments)

    def _fill(self, given: Any, key: int) -> None:
        arguments = (self.tiles, self.runs, given, np.uint64(key))
        _kernel("fill_tiles", self.order, 1)((len(self.runs),), (256,), arguments)
        self._cupy.cuda.get_current_stream().synchronize()
