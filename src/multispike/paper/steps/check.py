"""Step: rebuild everything in an empty folder, and compare it with the committed figures."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from multispike.paper.steps.compare import differences
from multispike.paper.steps.report import stale_report


def main(snakemake: list[str], committed: str, config: dict[str, Any], workflow: str) -> None:
    """`snakemake` is the command that runs the workflow, whose files are in `workflow`."""
    if not Path(committed).is_dir():
        raise ValueError(f"there is no folder {committed} to compare with: run the workflow first")
    with tempfile.TemporaryDirectory() as folder:
        settings, rebuilt = Path(folder, "config.json"), Path(folder, "rebuilt")
        settings.write_text(json.dumps(config | {"output": rebuilt.name}), encoding="utf-8")
        options = ["--directory", folder, "--configfile", str(settings), "--quiet", "rules"]
        subprocess.run([*snakemake, *options], check=True)
        found = list(differences(Path(committed), rebuilt))
        # The tables agree, so a report that quotes the committed ones is right too.
        found = found or list(stale_report(Path(committed), Path(workflow)))
        tables = len(list(rebuilt.glob("*.csv")))
    if found:
        raise ValueError("\n".join([f"the rebuilt artifact differs from {committed}:", *found]))
    print(f"Rebuilt from nothing: all {tables} tables agree with {committed}.")
