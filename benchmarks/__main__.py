"""Run benchmark suites, and print their tables as Markdown."""

import argparse
import platform
from importlib import import_module

from multispike.support.resources import usable_threads
from multispike.tensors.gpu import gpu_problem

SUITES = (
    "cpu",
    "gpu",
    "lazy",
    "asymptotic",
    "bias",
    "methods",
    "langevin",
    "critical",
    "defaults",
    "fit",
    "mixtures",
    "survey",
    "artifact",
)

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)} (all)")
chosen = parser.parse_args().suites or SUITES
if unknown := set(chosen) - set(SUITES):
    parser.error(f"unknown suite {unknown.pop()}; choose from {', '.join(SUITES)}")

print(f"{platform.machine()}, {usable_threads(None)} threads, Python {platform.python_version()}")
for suite in chosen:
    if suite == "gpu" and gpu_problem():
        print(f"\nNot measured on a GPU: {gpu_problem()}.")
    else:
        import_module(f"benchmarks.{suite}").main()
