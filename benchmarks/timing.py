"""Clocks, memory and tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

from tabulate import tabulate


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
    """The seconds and peak megabytes of a whole command, and what it printed."""
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        options = {"stdout": output, "stderr": output, "env": os.environ | environment}
        process = subprocess.Popen([str(part) for part in command], **options)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, status
        output.seek(0)
        if status:
            raise RuntimeError(f"{command} failed:\n{output.read()}")
        return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), output.read()


def peak_megabytes(code):
    """Of a fresh interpreter that runs `code`, with multispike imported as `ms`."""
    report = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    script = f"import multispike as ms\n{code}\n{report}"
    return int(process_cost([sys.executable, "-c", script])[2].split()[-1]) * 1.024e-3


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def show(title, headers, rows):
    print(
        f"\n### {title}\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}", flush=True
    )
