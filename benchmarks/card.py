"""Run the GPU tests and benchmarks on one card, within eight minutes, and write their tables."""

import argparse
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.gpu import PARTS, ROOT

SECONDS = 470
STEPS = ("tests", *PARTS)
FIND_A_CARD = """from multispike.tensors import cards, gpu
if problem := gpu.gpu_problem():
    raise SystemExit(f"No card works: {problem}.")
import cupy
print(cards.current_card(), cupy.__version__, gpu.gpu_name())"""


def output_of(arguments, environment, deadline):
    """Python's exit status, or None at the deadline, and what it printed. Each step has a process
    of its own, so that it finds the card empty, and free even in exclusive-process mode."""
    options = {"cwd": ROOT, "env": environment, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([sys.executable, *arguments], start_new_session=True, **options) as child:
        try:
            printed = child.communicate(timeout=max(deadline - time.monotonic(), 0))[0]
        except subprocess.TimeoutExpired:
            return None, ""
        finally:
            with suppress(ProcessLookupError):  # its workers too
                os.killpg(child.pid, signal.SIGKILL)
    return child.returncode, printed


def commit():
    command = ["git", "describe", "--always", "--dirty= with changes", "--exclude=*"]
    described = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return described.stdout.strip() or "unknown"


def report(steps, emulated, deadline):
    """The page in pieces, each with whether its step succeeded. Failed tests end it."""
    environment = os.environ | {"PYTHONIOENCODING": "utf-8"}
    if emulated:
        paths = [str(ROOT / "tests/emulated"), *filter(None, [os.getenv("PYTHONPATH")])]
        environment["PYTHONPATH"] = os.pathsep.join(paths)
        environment.pop("CUDA_VISIBLE_DEVICES", None)
    status, found = output_of(["-c", FIND_A_CARD], environment, deadline)
    if status != 0:
        sys.exit(status or "The card did not answer.")
    card, version, name = found.strip().split(maxsplit=2)
    toy = " Toy sizes: the times mean nothing." if emulated else ""
    yield f"## {name}\n\nCommit {commit()}, with CuPy {version}.{toy}\n", True

    visible = os.getenv("CUDA_VISIBLE_DEVICES")
    alone = environment | {
        "CUDA_VISIBLE_DEVICES": visible.split(",")[int(card)] if visible else card
    }
    for step in steps:
        if step == "tests":
            arguments = [
                "-m",
                "pytest",
                "-n0",
                "-q",
                f"--card={'emulated' if emulated else 'real'}",
            ]
            status, printed = output_of(arguments, environment, deadline)
            if status:
                yield f"\n### The tests FAILED\n\n```\n{printed}```\n", False
                return
            printed = "".join(f"\nGPU tests: {line}.\n" for line in printed.splitlines()[-1:])
        else:
            code = f"from benchmarks import gpu; gpu.{step}(gpu.{'TOY' if emulated else 'Scale()'})"
            status, printed = output_of(["-c", code], alone, deadline)
        if status != 0:
            printed = f"\nNo result for `{step}`: {'it FAILED' if status else 'time ran out'}.\n"
        yield printed, status == 0


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.card", description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"of {', '.join(STEPS)} (all)")
    parser.add_argument(
        "--emulated", action="store_true", help="try toy sizes on the emulated card"
    )
    parser.add_argument("--seconds", type=float, default=SECONDS, help="the limit (%(default)s)")
    dated = ROOT / time.strftime("output/card-%Y-%m-%d-%H%M%S.md")
    parser.add_argument("--out", type=Path, default=dated, help="a new file (output/card-DATE.md)")
    given = parser.parse_args()
    if unknown := set(given.steps) - set(STEPS):
        parser.error(f"unknown step {unknown.pop()}; choose from {', '.join(STEPS)}")
    if given.out.exists():
        parser.error(f"{given.out} exists; name a new file")
    whole, deadline = True, time.monotonic() + given.seconds
    for text, succeeded in report(given.steps or STEPS, given.emulated, deadline):
        given.out.parent.mkdir(parents=True, exist_ok=True)
        with given.out.open("a", encoding="utf-8") as page:
            page.write(text)
        print(text, end="", flush=True)
        whole &= succeeded
    print(f"\nWritten to {given.out}")
    sys.exit(not whole)


if __name__ == "__main__":
    main()
