"""Run the rule's step, with its log and its share of the cores."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path

os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
# A conda environment does not have the package.
sys.path.insert(0, str(Path(snakemake.scriptdir).resolve().parents[1] / "src"))
sys.stderr = Path(snakemake.log[0]).open("w", encoding="utf-8", buffering=1)  # noqa: SIM115

name, digest = snakemake.params.step
print(f"{name}, code {digest}, on {snakemake.threads} threads", file=sys.stderr)

# What libraries build as they load is never garbage, so the collector is kept from searching it.
gc.disable()
step = import_module("multispike.paper.steps.entries").Step(name)
import_module(f"multispike.{step.module}")
if study := snakemake.wildcards.get("study"):
    import_module(f"multispike.paper.claims.{study}")
gc.freeze()
gc.enable()

try:
    step.run(
        dict(snakemake.input.items()),
        dict(snakemake.output.items()),
        snakemake.params.get("settings", {}),
        guarded=snakemake.params.get("guarded"),
        on_gpu=bool(snakemake.resources.get("gpu")),
    )
except (ValueError, MemoryError) as error:
    sys.exit(f"Error: {error}")
gc.freeze()  # or the interpreter searches all that the step made before it exits
