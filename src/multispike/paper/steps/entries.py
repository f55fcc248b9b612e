"""The workflow's entry points: every step, and the one way to call it."""

from contextlib import ExitStack
from enum import StrEnum, auto
from importlib import import_module
from pathlib import Path
from typing import Any

from multispike.paper.steps.ownership import staging

Files = dict[str, str | list[str]]


class Step(StrEnum):
    """Each is a module of this package. The signature of its `main` declares the rule's named
    inputs, outputs and settings. `config.py` has checked whatever a user gave."""

    BLOCK = auto()
    CAPTION = auto()
    CHECK = auto()
    GALLERY = auto()
    ILLUSTRATIONS = auto()
    LIMIT_FIGURE = auto()
    REPORT = auto()
    RUN_FIGURE = auto()
    SINGLE_RUN = auto()
    START = auto()
    STUDY = auto()
    STUDY_FIGURE = auto()
    STUDY_PART = auto()
    SWEEP_FIGURE = auto()
    TABLE = auto()

    @property
    def module(self) -> str:
        return f"paper.steps.{self}"

    def run(
        self,
        inputs: Files,
        outputs: Files,
        settings: dict[str, Any],
        *,
        guarded: str | None = None,
        on_gpu: bool = False,
    ) -> None:
        """Call `main`. `guarded` is the outputs' folder, if it may also hold a user's files."""
        main = import_module(f"multispike.{self.module}").main
        with ExitStack() as stack:
            if guarded:
                stage = stack.enter_context(staging(Path(guarded)))
                outputs = {name: _moved(paths, stage) for name, paths in outputs.items()}
            if on_gpu and self in _SIMULATING:
                from multispike.paper.steps.cards import own_card  # loads Numba

                stack.enter_context(own_card())
            main(**inputs, **outputs, **settings)


_SIMULATING = {
    Step.BLOCK,
    Step.ILLUSTRATIONS,
    Step.SINGLE_RUN,
    Step.START,
    Step.STUDY,
    Step.STUDY_PART,
}


def _moved(paths: Any, folder: Path) -> Any:
    if isinstance(paths, str):
        return str(folder / Path(paths).name)
    return [_moved(path, folder) for path in paths]
