"""Turn tasks into rows, in order, on all cores. No task's failure costs another its row."""

import functools
import itertools
import signal
import threading
import time
from collections import deque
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


def rows_of(tasks: Sequence[Task], workers: int) -> Generator[Row, None, None]:
    """Work in this process until it is clear that starting others will pay."""
    began = warm = time.perf_counter()
    shared = any(map(_shares_a_tensor, tasks))
    for done, task in enumerate(tasks):
        row = _row(task, workers)
        yield row
        now, left = time.perf_counter(), len(tasks) - done - 1
        warm = warm if done else now  # the first run also loads the kernels
        each = (now - warm) / done if done else now - began - _WORKER_START
        shared = shared or row["device"] not in ("cpu", "")
        if workers > 1 and not shared and each * (left - 1) > 2 * _WORKER_START:
            size = max(int(min(_BATCH_SECONDS / each, left / (_QUEUED * workers))), 1)
            yield from _pooled(tasks[done + 1 :], workers, size)
            return


def _shares_a_tensor(task: Task) -> bool:
    model = task.model
    return task.options.stored and monomial_count(model.dimension, model.order) > _LARGE_TENSOR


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


def _batch(tasks: Sequence[Task]) -> list[Row]:
    return [_row(task, 1) for task in tasks]


def _pooled(tasks: Sequence[Task], workers: int, size: int) -> Iterator[Row]:
    """If a worker is killed, the first open task runs alone, to tell whether it was the cause."""
    done = 0
    while done < len(tasks):
        try:
            for row in _in_pool(tasks[done:], workers, size):
                done += 1
                yield row
        except TerminatedWorkerError:
            model, options, _, seed = task = tasks[done]
            done, size = done + 1, 1
            try:
                yield from _in_pool([task], 1, 1)
            except TerminatedWorkerError:
                yield failed_row(model, options, seed, "its process was killed, perhaps for memory")


def _in_pool(tasks: Sequence[Task], workers: int, size: int) -> Iterator[Row]:
    batches = (tasks[first : first + size] for first in range(0, len(tasks), size))
    others, pool = (
        set(active_children()),
        ProcessPoolExecutor(workers, timeout=_IDLE_SECONDS, env=_ONE_THREAD),
    )
    try:
        with _deaf_to_ctrl_c():  # workers inherit that, so only this process answers it
            first = itertools.islice(batches, _QUEUED * workers)
            queue = deque(pool.submit(_batch, batch) for batch in first)
        while queue:
            yield from queue.popleft().result()
            queue.extend(pool.submit(_batch, batch) for batch in itertools.islice(batches, 1))
    except BaseException:
        for worker in set(active_children()) - others:  # loky's own way can print a traceback
            worker.terminate()
        raise
    finally:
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
