"""A method's fields as plain data, for tables and files."""

from dataclasses import fields, is_dataclass
from typing import Any

from multispike.methods.protocol import Method


class SavedMethod(Method):
    """A user's own method, as it comes back from a file: its name and settings, but no code."""

    __slots__ = ("counts_iterations", "name")

    def __init__(self, name: str, counts_iterations: bool, settings: dict[str, Any]) -> None:
        for attribute, value in (("name", name), ("counts_iterations", counts_iterations)):
            object.__setattr__(self, attribute, value)
        vars(self).update(settings)

    def begin(self, course: Any) -> Any:
        raise ValueError(f"a file does not hold the code of {self.name}: pass the method itself")

    def __eq__(self, other: object) -> bool:
        alike = isinstance(other, SavedMethod) and other.name == self.name
        return alike and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(f'{k}={v!r}' for k, v in vars(self).items())})"


def settings_of(method: Any) -> dict[str, Any]:
    names = [each.name for each in fields(method)] if is_dataclass(method) else vars(method)
    return {
        name: _plain(getattr(method, name)) for name in names if name != "name" and name[0] != "_"
    }


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's scalars and arrays
        return _plain(value.tolist())
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if value is None or isinstance(value, int | float | str):
        return value
    return getattr(value, "__name__", None) or repr(value)
