"""Data frames in result files."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from multispike.files import storage


def save_tables(path: storage.Location, tables: Mapping[str, pd.DataFrame], **about: Any) -> None:
    """Store named tables, and `about` them whatever is needed to make them again."""
    columns = {
        f"{name}.{column}": values.to_numpy(None if values.dtype.kind in "biuf" else str)
        for name, table in tables.items()
        for column, values in table.items()
    }
    layout = {name: list(table.columns) for name, table in tables.items()}
    storage.save(path, "tables", {"layout": layout, "about": about, **columns})


def restore_tables(fields: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    """The tables, each with the parameters and provenance in its `attrs`."""
    tables = {
        name: pd.DataFrame({column: fields[f"{name}.{column}"] for column in columns})
        for name, columns in fields["layout"].items()
    }
    for table in tables.values():
        table.attrs = fields["about"] | {"provenance": fields["provenance"]}
    return tables


def load_tables(path: storage.Location) -> dict[str, pd.DataFrame]:
    return restore_tables(storage.read(path)[1])
