"""Call a step's `main` with the rule's named inputs and outputs, and its settings."""

import os
import sys
from importlib import import_module
from pathlib import Path

os.environ["NUMBA_NUM_THREADS"] = str(snakemake.threads)
sys.path.insert(
    0, str(Path(snakemake.scriptdir).resolve().parents[1] / "src")
)  # for conda environments
sys.stderr = Path(snakemake.log[0]).open("w", encoding="utf-8", buffering=1)  # noqa: SIM115

module, digest = snakemake.params.step
settings = snakemake.params.get("settings", {})
print(f"{module}, code {digest}, on {snakemake.threads} threads", file=sys.stderr)
step = import_module(f"multispike.paper.steps.{module}")
try:
    step.main(**snakemake.input, **snakemake.output, **settings)
except (ValueError, MemoryError) as error:
    sys.exit(f"Error: {error}")
