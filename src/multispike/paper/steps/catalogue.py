"""The studies under `multispike.paper.claims`, in the order of the claims table.

Each entry of a file in workflow/studies has a study's figures, whose panels take Matplotlib's axis
settings; see `multispike.plots.sheets`. It may also have:

- `sweep`: the configuration's sweep whose table the study takes;
- `parts`: how many jobs share its `trials`, at an effort of one;
- `seconds`: about how long all of it takes on one core, so that long jobs can start first.
"""

from pathlib import Path
from typing import Any

import yaml

_FAMILIES = ("tensor", "critical", "thresholds", "mixtures", "lazy", "asymptotic")


def read_catalogue(folder: Path) -> dict[str, Any]:
    files = (yaml.safe_load((folder / f"{name}.yaml").read_bytes()) for name in _FAMILIES)
    return {study: entry for each in files for study, entry in each.items()}
