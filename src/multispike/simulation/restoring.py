"""A run's options in a file, and bringing a saved run up to date."""

import math
from typing import Any

import numpy as np

from multispike.methods.catalogue import METHODS, is_built_in
from multispike.methods.settings import SavedMethod, settings_of
from multispike.model.objective import Objective
from multispike.model.spiked import Model
from multispike.simulation.options import DECLARED, METHOD_SETTINGS, Options
from multispike.simulation.outcomes import ON_SPIKE, Stop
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
        remedy = "set t_end, or raise noise_tolerance" * (saved["stop"] == Stop.BUDGET)
        saved |= {"trapped": _was_trapped(saved), "remedy": remedy}
    return saved


def _was_trapped(saved: dict[str, Any]) -> bool:
    """Version 2 also stopped as trapped amid a transition, or on overlapping spikes."""
    model, options = Model(**saved["model"]), restored_options(saved["options"])
    last = saved["correlations"][-1]
    if saved["stop"] != Stop.TRAPPED:
        return is_trapped(Objective.of(model), options, last)
    arriving = (last >= ON_SPIKE) & (last < options.threshold)
    return model.spike_overlaps is None and not arriving.any()


def saved_options(options: Options) -> dict[str, Any]:
    method = options.method
    if is_built_in(method):
        return options.flat()
    own = {"settings": settings_of(method), "counts_iterations": bool(method.counts_iterations)}
    return options.common() | {"method": method.name, "own_method": own}


def restored_options(saved: dict[str, Any]) -> Options:
    """A user's own method comes back as its name and settings, without its code."""
    if saved["method"] in METHODS and "own_method" not in saved:
        return Options.of(**saved)
    common = {name: saved[name] for name in DECLARED.keys() - METHOD_SETTINGS.keys()}
    beside = {name: value for name, value in saved.items() if name not in common}  # in version 2
    own = saved.get("own_method") or {"settings": beside, "counts_iterations": False}
    common["method"] = SavedMethod(saved["method"], **own)
    return Options(**common)
