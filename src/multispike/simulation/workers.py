"""Turn tasks into rows, in order, on all cores and cards. No failure costs another task its row."""

import functools
import itertools
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from multiprocessing import active_children
from typing import Any, NamedTuple

import numpy as np
from joblib.externals.loky import ProcessPoolExecutor
from joblib.externals.loky.process_executor import TerminatedWorkerError

from multispike.kernels.monomials import monomial_count
from multispike.methods.protocol import SolverError
from multispike.model.spiked import Model
from multispike.simulation.options import Options
from multispike.simulation.rows import Row, failed_row, row_of
from multispike.simulation.single import simulate
from multispike.tensors import cards, gpu
from multispike.tensors.device import require_gpu, wants_gpu

_WORKER_START = 1.5  # seconds
_BATCH_SECONDS = 0.2  # enough to hide the handover, and little to lose to Ctrl-C
_IDLE_SECONDS = 30  # after which a worker leaves, even if its parent was killed
_QUEUED = 8  # batches for each worker, so that one slow run leaves none idle
_LARGE_TENSOR = 2**24  # coefficients; from here on, threads share one tensor at a time
_KEPT_BYTES = 2**24
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Task(NamedTuple):
    model: Model
    options: Options  # settled
    keywords: dict[str, Any]  # for `simulate`
    seed: int


Seat = int | None  # a worker's card, if it has one
_HERE = -1  # the seat of this process, on the card that it holds already
Answer = tuple[list[Row], str]  # the rows of a batch's first tasks, and why the rest have none


def rows_of(tasks: Sequence[Task], workers: int) -> Generator[Row, None, None]:
    if any(task.options.device == "gpu" for task in tasks):
        require_gpu()  # before any work, so that the error costs no row
    for _, alike in itertools.groupby(tasks, _tensor_to_place):
        yield from _rows_of_alike(list(alike), workers)


def _is_large(model: Model) -> bool:
    return monomial_count(model.dimension, model.order) > _LARGE_TENSOR


def _tensor_to_place(task: Task) -> tuple[int, int, str, str] | None:
    """What decides how many such tasks can run at once, if the cores alone do not."""
    dimension, order, options = task.model.dimension, task.model.order, task.options
    if options.stored and (
        _is_large(task.model) or (wants_gpu(dimension, order, options.device) and cards.census()[0])
    ):
        return dimension, order, options.noise, options.device
    return None


def _on(device: str, task: Task) -> Task:
    return task._replace(keywords=task.keywords | {"device": device})


def _rows_of_alike(tasks: Sequence[Task], workers: int) -> Iterator[Row]:
    """Work in this process until it is clear that starting others will pay."""
    began = warm = time.perf_counter()
    for done, task in enumerate(tasks):
        row = _row(task, workers)
        yield row
        now, left = time.perf_counter(), len(tasks) - done - 1
        warm = warm if done else now  # the first run also loads the kernels
        each = (now - warm) / done if done else now - began - _WORKER_START
        if workers > 1 and each * (left - 1) > 2 * _WORKER_START:
            break
    rest = tasks[done + 1 :]
    seats = _seats(task, row, min(workers, len(rest))) if rest else []
    if len(seats) > 1:
        size = max(int(min(_BATCH_SECONDS / each, left / (_QUEUED * len(seats)))), 1)
        if seats[0] is None and _tensor_to_place(task):  # or each worker would try the cards again
            rest = [_on("cpu", each) for each in rest]
        yield from _pooled(rest, seats, size)
    else:
        yield from (_row(task, workers) for task in rest)


def _seats(task: Task, row: Row, workers: int) -> Sequence[Seat]:
    """Where workers can run tasks like this one, which gave this row."""
    if not _tensor_to_place(task):
        return [None] * workers
    if not row["device"] or task.options.kind.supplied:  # too dear to send around
        return []
    if row["device"] == "cpu":  # where threads share a large tensor
        return [] if _is_large(task.model) else [None] * workers
    return [
        _HERE,
        *cards.seats(gpu.tile_bytes(task.model.dimension, task.model.order), workers)[1:],
    ]


@functools.cache
def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it stops handing each run's memory back to the
    system, which saves the next run its page faults."""
    np.empty(_KEPT_BYTES, np.uint8)


def _attempt(task: Task, threads: int) -> Row:
    """The task's row, unless a card lets it down."""
    _keep_freed_memory()
    keywords: dict[str, Any] = {"keep_path": False, "threads": threads} | task.keywords
    try:
        return row_of(simulate(task.model, seed=task.seed, **keywords))
    except cards.CardError:
        raise
    except (SolverError, MemoryError) as error:
        return failed_row(task.model, task.options, task.seed, str(error) or "out of memory")


def _row(task: Task, threads: int) -> Row:
    """A run whose card fails starts again, once for each card, and then on the CPU if it may."""
    for attempts in itertools.count(1):
        try:
            return _attempt(task, threads)
        except cards.CardError as error:
            reason = str(error)
        if attempts >= len(cards.usable_cards()):
            break
    if task.options.device == "gpu":
        return failed_row(task.model, task.options, task.seed, reason)
    cards.say_once(f"Using the CPU: {reason}.")
    return _attempt(_on("cpu", task), threads)


def _batch(tasks: Sequence[Task], seat: Seat, threads: int = 1) -> Answer:
    """A seat on a card gives back what the card cannot do. Were it to turn to the CPU, every worker
    might put a tensor in the host's memory at once."""
    if seat is None:
        return [_row(task, threads) for task in tasks], ""
    if seat != _HERE:
        cards.keep_to(seat)
    rows = []
    try:
        for task in tasks:
            rows.append(_attempt(_on("gpu", task), threads))
    except cards.CardError as error:
        return rows, cards.faults.get(seat, str(error.__cause__ or error))
    return rows, ""


def _pooled(tasks: Sequence[Task], seats: Sequence[Seat], size: int) -> Iterator[Row]:
    """If a CPU's worker is killed, the first open task runs alone, to tell if it was the cause."""
    done = 0
    while done < len(tasks):
        try:
            for row in _in_pools(tasks[done:], seats, size):
                done += 1
                yield row
        except TerminatedWorkerError:
            model, options, _, seed = task = tasks[done]
            done, size = done + 1, 1
            try:
                yield from _in_pools([task], seats[:1], 1)
            except TerminatedWorkerError:
                yield failed_row(model, options, seed, "its process was killed, perhaps for memory")


def _in_pools(tasks: Sequence[Task], seats: Sequence[Seat], size: int) -> Iterator[Row]:
    others, crew = set(active_children()), _Crew(seats)
    batches = (tasks[first : first + size] for first in range(0, len(tasks), size))
    try:
        with _deaf_to_ctrl_c():  # workers inherit that, so only this process answers it
            queue = deque(map(crew.submit, itertools.islice(batches, _QUEUED * len(seats))))
        while queue:
            rows, left = queue.popleft()()
            yield from rows
            if left:
                queue.appendleft(crew.submit(left))
            else:
                queue.extend(map(crew.submit, itertools.islice(batches, 1)))
    except BaseException:
        for worker in set(active_children()) - others:  # loky's own way can print a traceback
            worker.terminate()
        raise
    finally:
        for pool in crew.pools.values():
            pool.shutdown()


class _Crew:
    """Seats that take batches in turn. One that its card lets down leaves, and the others go on.
    When none is left, this process works alone, on whatever serves."""

    def __init__(self, seats: Sequence[Seat]) -> None:
        self.seats, self.turns = seats, deque(range(len(seats)))
        pool = functools.partial(ProcessPoolExecutor, timeout=_IDLE_SECONDS, env=_ONE_THREAD)
        # On the CPU one pool evens out the work. On a card each worker must be able to leave.
        shared = pool(len(seats)) if None in seats else None
        self.pools = {turn: shared or pool(1) for turn in self.turns if seats[turn] != _HERE}

    def submit(self, batch: Sequence[Task]) -> Callable[[], tuple[list[Row], Sequence[Task]]]:
        """A call that waits for the batch, and gives its first rows and the tasks left over."""
        if not self.turns:
            return lambda: (_batch(batch, None, len(self.seats))[0], [])
        turn = self.turns[0]
        self.turns.rotate(-1)
        future: Future[Answer] | None = None
        if turn in self.pools:
            try:
                future = self.pools[turn].submit(_batch, batch, self.seats[turn])
            except TerminatedWorkerError as error:  # it counts once the earlier rows are out
                future = Future()
                future.set_exception(error)
        return functools.partial(self._collect, batch, turn, future)

    def _collect(
        self, batch: Sequence[Task], turn: int, future: Future[Answer] | None
    ) -> tuple[list[Row], Sequence[Task]]:
        seat = self.seats[turn]
        try:
            rows, reason = future.result() if future else _batch(batch, seat)
        except TerminatedWorkerError:
            if seat is None:
                raise
            rows, reason = [], "its process was killed"
        if reason and turn in self.turns:
            self.turns.remove(turn)
            if future:
                cards.say_once(f"A worker left GPU {seat}, and its runs go elsewhere: {reason}.")
                self.pools[turn].shutdown()  # which frees its share of the card
        return rows, batch[len(rows) :]


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
