"""The keywords of the public functions, as editors, type checkers and `help` see them.

Defaults, checks and help stand in `Options` and in the methods. A type checker cannot read those,
so the dictionaries below give it the names and types, and `spelled_out` refuses any that differ.
"""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import MISSING
from typing import Any, Generic, Never, TypedDict, TypeVar, get_args, get_origin

from numpy.typing import ArrayLike

from multispike.methods.protocol import Method
from multispike.simulation.options import DECLARED, METHOD_SETTINGS

Function = TypeVar("Function", bound=Callable[..., Any])
Axis = TypeVar("Axis")  # what else a setting may be: in a sweep, a list of values


class Settings(TypedDict, Generic[Axis], total=False):
    method: Method | str | Axis
    step: float | str | Axis | None
    temperature: float | str | Axis
    batch: float | str | Axis
    noise: str | ArrayLike | Axis
    device: str
    t_end: float | str | None
    threshold: float
    tolerance: float
    noise_tolerance: float
    memory_limit: float


class RunKeywords(Settings[Never], total=False):
    times: ArrayLike | None
    spikes: ArrayLike | None
    start: ArrayLike | None
    start_correlations: ArrayLike | None
    threads: int | None
    keep_path: bool
    keep_states: bool


SweepSettings = Settings[Iterable[Any]]
# The keywords that are no options, because they belong to one run, with their defaults and help.
OF_ONE_RUN: dict[str, tuple[Any, str]] = {
    "times": (None, "Increasing times to sample, instead of t_end, which samples every step."),
    "spikes": (None, "V, of shape (N, r), with columns of norm √N; by default uniform."),
    "start": (None, "X₀, of shape (N, k), with columns of norm √N; by default uniform."),
    "start_correlations": (None, "An (r, k) matrix m₀ to start from, instead of start."),
    "threads": (None, "For a tensor on the CPU; by default all. They never change a result."),
    "keep_path": (True, "If false, sample only the first and last time."),
    "keep_states": (False, "Whether to keep the estimators at each sample, as Run.states."),
}


def spelled_out(function: Function) -> Function:
    """Give a function that takes `**keywords: Unpack[...]` their signature and their help."""
    signature = inspect.signature(function)
    *own, packed = signature.parameters.values()
    (dictionary,) = get_args(packed.annotation)
    types = (get_origin(dictionary) or dictionary).__annotations__
    assert types.keys() - OF_ONE_RUN.keys() == DECLARED.keys()
    lines = []
    for name in types:
        default, text = OF_ONE_RUN.get(name) or (
            DECLARED[name].default,
            DECLARED[name].metadata["help"],
        )
        default = None if default is MISSING or name in METHOD_SETTINGS else default
        own.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
        lines.append(
            textwrap.fill(f"{name}: {text}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
        )
    function.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "\nKeywords:", *lines])
    return function
