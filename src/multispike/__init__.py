"""Gradient flow for multi-spiked tensor PCA.

Names load on first use, which keeps the command line and the workflow quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from multispike.ensembles import ensemble
    from multispike.fitting import Fit, fit
    from multispike.flow import Stop
    from multispike.loading import load
    from multispike.model import Model
    from multispike.run import Run
    from multispike.simulation import simulate
    from multispike.solver import SolverError
    from multispike.starts import sample_start
    from multispike.stiefel import sample_stiefel
    from multispike.tensor_files import open_tensor
    from multispike.theory import greedy_selection

__version__ = "0.1.0"
__all__ = [
    "Fit",
    "Model",
    "Run",
    "SolverError",
    "Stop",
    "ensemble",
    "fit",
    "greedy_selection",
    "load",
    "open_tensor",
    "sample_start",
    "sample_stiefel",
    "simulate",
]
_MODULES = {
    "Fit": "fitting",
    "Model": "model",
    "Run": "run",
    "SolverError": "solver",
    "Stop": "flow",
    "ensemble": "ensembles",
    "fit": "fitting",
    "greedy_selection": "theory",
    "load": "loading",
    "open_tensor": "tensor_files",
    "sample_start": "starts",
    "sample_stiefel": "stiefel",
    "simulate": "simulation",
}


def __getattr__(name: str) -> Any:
    if name == "mixtures":
        return import_module("multispike.mixtures")
    if name not in _MODULES:
        raise AttributeError(f"module 'multispike' has no attribute {name!r}")
    return getattr(import_module(f"multispike.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "mixtures"]
