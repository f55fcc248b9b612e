"""Turn tasks into rows, in order, on all cores and cards. No failure costs another task its row."""

import functools
import itertools
import signal
import threading
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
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


def rows_of(tasks: Sequence[Task], workers: int) -> Generator[Row, None, None]:
    for _, alike in itertools.groupby(tasks, _tensor_to_place):
        yield from _rows_of_alike(list(alike), workers)


def _tensor_to_place(task: Task) -> tuple[int, int, str, str] | None:
    """What decides how many such tasks can run at once, if the cores alone do not."""
    model, options = task.model, task.options
    large = options.stored and monomial_count(model.dimension, model.order) > _LARGE_TENSOR
    if large or (options.stored and options.device != "cpu" and not gpu.gpu_problem()):
        return model.dimension, model.order, options.noise, options.device
    return None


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
        yield from _pooled(rest, seats, size)
    else:
        yield from (_row(task, workers) for task in rest)


def _seats(task: Task, row: Row, workers: int) -> Sequence[Seat]:
    """Where workers can run tasks like this one, which gave this row."""
    if not _tensor_to_place(task):
        return [None] * workers
    # Threads share a large tensor on the CPU, and a caller's own is too dear to send around.
    if row["device"] in ("cpu", "") or task.options.noise == "given":
        return []
    return cards.seats(gpu.tile_bytes(task.model.dimension, task.model.order))[:workers]


@functools.cache
def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it stops handing each run's memory back to the
    system, which saves the next run its page faults."""
    np.empty(_KEPT_BYTES, np.uint8)


def _row(task: Task, threads: int) -> Row:
    _keep_freed_memory()
    keywords: dict[str, Any] = {"keep_path": False, "threads": threads} | task.keywords
    try:
        return row_of(simulate(task.model, seed=task.seed, **keywords))
    except (SolverError, MemoryError) as error:
        return failed_row(task.model, task.options, task.seed, str(error) or "out of memory")


def _batch(tasks: Sequence[Task], seat: Seat) -> list[Row]:
    if seat is not None:
        cards.keep_to(seat)
        # If others have filled the card meanwhile, every worker would turn to the host's memory.
        tasks = [task._replace(keywords=task.keywords | {"device": "gpu"}) for task in tasks]
    return [_row(task, 1) for task in tasks]


def _pooled(tasks: Sequence[Task], seats: Sequence[Seat], size: int) -> Iterator[Row]:
    """If a worker is killed, the first open task runs alone, to tell whether it was the cause."""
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
    """One pool for each card, so that a worker stays on its own."""
    others, pools = (
        set(active_children()),
        {
            seat: ProcessPoolExecutor(count, timeout=_IDLE_SECONDS, env=_ONE_THREAD)
            for seat, count in Counter(seats).items()
        },
    )
    submitted = (
        pools[seat].submit(_batch, tasks[first : first + size], seat)
        for first, seat in zip(range(0, len(tasks), size), itertools.cycle(seats))
    )
    try:
        with _deaf_to_ctrl_c():  # workers inherit that, so only this process answers it
            queue = deque(itertools.islice(submitted, _QUEUED * len(seats)))
        while queue:
            yield from queue.popleft().result()
            queue.extend(itertools.islice(submitted, 1))
    except BaseException:
        for worker in set(active_children()) - others:  # loky's own way can print a traceback
            worker.terminate()
        raise
    finally:
        for pool in pools.values():
            pool.shutdown()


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
