"""Open any saved result."""

from importlib import import_module
from operator import attrgetter
from typing import Any

from multispike.files import storage

# Imported on demand, so that opening a run does not load pandas.
_READERS = {
    "run": ("multispike.simulation.run", "Run.restore"),
    "fit": ("multispike.fitting.fit", "Fit.restore"),
    "descent": ("multispike.mixtures.record", "Descent.restore"),
    "start": ("builtins", "dict"),
    "tables": ("multispike.files.tables", "restore_tables"),
}


def load(path: storage.Location) -> Any:
    """The `Run`, `Fit`, `Descent`, or dictionary of tables or start arrays, in a result file."""
    kind, fields = storage.read(path)
    try:
        module, name = _READERS[kind]
        return attrgetter(name)(import_module(module))(fields)
    except (KeyError, TypeError) as error:
        raise ValueError(
            f"{path} does not hold a whole run, fit, descent or set of tables"
        ) from error
