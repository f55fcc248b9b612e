"""Bring a saved run up to date."""

import math
from dataclasses import make_dataclass
from typing import Any

import numpy as np

from multispike.methods.catalogue import METHODS
from multispike.methods.protocol import Method
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.simulation.options import DECLARED, METHOD_SETTINGS, Options
from multispike.simulation.rest import is_trapped


def upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """Format version 1 knew only the flow, kept three of its options, and timed no subspace.

    Before version 3 a run did not record whether it was trapped, or its remedy.
    """
    saved = dict(saved)
    if "options" not in saved:
        kept = {name: saved.pop(name) for name in ("threshold", "tolerance", "noise_tolerance")}
        saved["options"] = kept | {"noise": saved["noise"], "method": "gradient_flow"}
        saved["subspace_times"] = np.full(len(saved["start_correlations"]), math.nan)
    if "trapped" not in saved:
        objective, options = (
            Objective.of(Model(**saved["model"])),
            restored_options(saved["options"]),
        )
        trapped = is_trapped(objective, options, saved["correlations"][-1])
        remedy = "set t_end, or raise noise_tolerance" * (saved["stop"] == "budget")
        saved |= {"trapped": trapped or saved["stop"] == "trapped", "remedy": remedy}
    return saved


def restored_options(flat: dict[str, Any]) -> Options:
    """A user's own method comes back as its name and settings, without its code."""
    if flat["method"] in METHODS:
        return Options.of(**flat)
    common = {name: flat[name] for name in DECLARED.keys() - METHOD_SETTINGS.keys()}
    settings = {name: value for name, value in flat.items() if name not in common}
    namespace = {"name": flat["method"]}
    kind = make_dataclass("Saved", settings, bases=(Method,), namespace=namespace, frozen=True)
    return Options(**common | {"method": kind(**settings)})
