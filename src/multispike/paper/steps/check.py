"""Step: rebuild everything in an empty folder, and compare it with the committed figures."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from multispike.paper.steps.compare import differences


def main(snakemake: list[str], committed: str, config: dict[str, Any]) -> None:
    """`snakemake` is the command that runs the workflow."""
    if not Path(committed).is_dir():
        raise ValueError(f"there is no folder {committed} to compare with: run the workflow first")
    with tempfile.TemporaryDirectory() as folder:
        settings, rebuilt = Path(folder, "config.json"), Path(folder, "rebuilt")
        settings.write_text(json.dumps(config | {"output": rebuilt.name}), encoding="utf-8")
        options = ["--directory", folder, "--configfile", str(settings), "--quiet", "rules"]
        subprocess.run([*snakemake, *options], check=True)
        found = list(differences(Path(committed), rebuilt))
        tables = len(list(rebuilt.glob("*.csv")))
    if found:
        raise ValueError("\n".join([f"the rebuilt artifact differs from {committed}:", *found]))
    print(f"Rebuilt from nothing: all {tables} tables agree with {committed}.")
