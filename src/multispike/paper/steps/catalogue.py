"""The studies under `multispike.paper.claims`, in the order of the claims table.

Each entry of a file in workflow/studies has a study's figures. A figure has a `title` in words, the
`question` that it answers, a `caption`, and `panels`, which take Matplotlib's axis settings; see
`multispike.plots.sheets`. An entry may also have:

- `sweep`: the configuration's sweep whose table the study takes;
- `parts`: how many jobs share its `trials`, at an effort of one;
- `seconds`: about how long all of it takes on one core, so that long jobs can start first.
"""

from pathlib import Path
from typing import Any

import yaml

from multispike.support.validation import one_of

_FAMILIES = ("tensor", "critical", "thresholds", "mixtures", "lazy", "asymptotic")
# The gallery's headings, in its order.
QUESTIONS = (
    "Which spikes are found, and when?",
    "How many samples are needed?",
    "Where does a run start?",
    "Do the proofs' steps hold?",
    "How do over-parameterised mixtures converge?",
    "Can the simulator be trusted?",
)


def read_catalogue(folder: Path) -> dict[str, Any]:
    files = (yaml.safe_load((folder / f"{name}.yaml").read_bytes()) for name in _FAMILIES)
    catalogue = {study: entry for each in files for study, entry in each.items()}
    for entry in catalogue.values():
        for name, figure in entry["figures"].items():
            if missing := {"title", "question", "caption", "panels"} - figure.keys():
                raise ValueError(f"the figure {name} in {folder} has no {min(missing)}")
            one_of(f"question of {name}", figure["question"], QUESTIONS)
    return catalogue
