"""Run the rule's step, with its log and its share of the cores."""

import gc
import os
import sys
from pathlib import Path

os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
# A conda environment does not have the package.
sys.path.insert(0, str(Path(snakemake.scriptdir).resolve().parents[1] / "src"))
sys.stderr = Path(snakemake.log[0]).open("w", encoding="utf-8", buffering=1)  # noqa: SIM115

from multispike.paper.steps.entries import Step  # noqa: E402

name, digest = snakemake.params.step
print(f"{name}, code {digest}, on {snakemake.threads} threads", file=sys.stderr)
try:
    Step(name).run(
        dict(snakemake.input.items()),
        dict(snakemake.output.items()),
        snakemake.params.get("settings", {}),
        guarded=snakemake.params.get("guarded"),
        on_gpu=bool(snakemake.resources.get("gpu")),
    )
except (ValueError, MemoryError) as error:
    sys.exit(f"Error: {error}")
gc.freeze()  # or the interpreter searches everything for garbage before it exits
