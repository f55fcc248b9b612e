"""Clocks, memory and tables."""

import os
import statistics
import subprocess
import sys
import time

from tabulate import tabulate

# A process starts with its parent's peak memory, so a small launcher stands in between.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(work):
    """The seconds that one call takes, and its result."""
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def median_times(works, repeats=7):
    """Median seconds of each call after a warm-up. Turns alternate, so drift hits all alike."""
    rounds = [[timed(work)[0] for work in works] for _ in range(repeats + 1)]
    return [statistics.median(each) for each in zip(*rounds[1:], strict=True)]


def process_cost(command, **environment):
    """The seconds and peak megabytes of a command's largest process, and what it printed."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr}")
    *printed, cost = done.stdout.splitlines()
    seconds, peak = map(float, cost.split())
    return seconds, peak * (1e-6 if sys.platform == "darwin" else 1.024e-3), printed


def python(code):
    """A command that runs `code` with multispike imported as `ms`."""
    return [sys.executable, "-c", f"import multispike as ms; {code}"]


def peak_megabytes(code):
    return process_cost(python(code))[1]


def duration(seconds):
    if seconds < 0.9995e-3:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def show(title, headers, rows):
    print(
        f"\n### {title}\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}", flush=True
    )
