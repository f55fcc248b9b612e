"""Load a job's code quickly, since every job pays for that."""

import gc
from importlib import import_module
from types import ModuleType


def imported(module: str) -> ModuleType:
    """A module of the package. What libraries build as they load is never garbage, so the
    collector is kept from searching it, now and later."""
    gc.disable()
    try:
        return import_module(f"multispike.{module}")
    finally:
        gc.freeze()
        gc.enable()
