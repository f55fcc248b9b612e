"""Compile the kernels once before the jobs work, so that they do not race to cache them.

This is no rule of its own: as an input it would rerun finished jobs, and it might run on another
kind of processor than they do.
"""

import zlib
from contextlib import suppress
from pathlib import Path

from multispike.kernels.compiler import cache_marker
from multispike.methods.catalogue import GradientFlow, Langevin, OnlineSGD
from multispike.model.spiked import Model
from multispike.simulation.single import simulate


def use_every_kernel() -> None:
    for dimension, order, noise in ((40, 2, "lazy"), (40, 3, "stored"), (1000, 3, "asymptotic")):
        model = Model(dimension, order, (2, 1), 1e3)
        for method in (GradientFlow(), Langevin(0.1, step=0.1)):
            simulate(model, method=method, noise=noise, device="cpu", t_end=3)
    simulate(model, method=OnlineSGD(0.1, batch=100))


def warm_up() -> None:
    """The first job to get here compiles, while the others wait."""
    if not (marker := cache_marker(f"warm-{zlib.crc32(Path(__file__).read_bytes()):08x}")):
        return
    with suppress(OSError, ImportError), marker.open("ab") as lock:  # without locks, each compiles
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX)
        if not marker.stat().st_size:
            use_every_kernel()
            lock.write(b"done")
