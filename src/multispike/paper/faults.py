"""Plant faults in a copy of the source, and list the rows of the claims table that notice.

`python -m multispike.paper.faults`, from the repository's root. docs/claims.md explains it.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import pandas as pd
import yaml
from pydantic import BaseModel, ConfigDict

from multispike.files.storage import write_text
from multispike.files.tables import load_tables
from multispike.paper.claims.verdict import Verdict
from multispike.paper.steps.catalogue import read_catalogue
from multispike.paper.steps.config_file import read_config
from multispike.paper.steps.formats import as_markdown

PACKAGE = Path(__file__).parents[1]
FAULTS, STUDIES = Path("workflow/faults.yaml"), Path("workflow/studies")
CONFIG, PAGE = Path("config/paper.yaml"), Path("docs/faults.md")
_ROW = ["study", "statement", "quantity"]
_RUN_STUDIES = """
import sys
from multispike.paper.steps.study import main
for name in sys.argv[2:]:
    main(f"{name}.npz", blocks=[], parts=[], name=name, seed=int(sys.argv[1]), effort=1, sweep={})
"""


class Fault(BaseModel):
    """One replacement in one file of the package, and the studies that should notice it."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    name: str
    what: str
    file: str
    old: str
    new: str
    studies: list[str]

    def planted(self, package: Path) -> str:
        """The text of its file, with the fault."""
        source = (package / self.file).read_text(encoding="utf-8")
        if (count := source.count(self.old)) != 1:
            raise click.ClickException(
                f"fault {self.name}: {self.file} has its old text {count} times, not once: "
                f"bring {FAULTS} up to date"
            )
        return source.replace(self.old, self.new)


def read_faults(path: Path) -> list[Fault]:
    return [Fault(**entry) for entry in yaml.safe_load(path.read_bytes())]


@contextmanager
def copy_of(package: Path) -> Iterator[Path]:
    """With its compiled kernels, so that only a fault in a kernel has to wait for the compiler."""
    with TemporaryDirectory() as folder:
        yield Path(shutil.copytree(package, Path(folder, package.name)))


def rows_of(package: Path, studies: Sequence[str], seed: int) -> pd.DataFrame:
    """The studies' rows of the claims table, from a process that imports this copy."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-c", _RUN_STUDIES, str(seed), *studies]
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        if subprocess.run(command, cwd=folder, env=environment, check=False).returncode:
            raise click.ClickException(f"one of {', '.join(studies)} stopped with the error above")
        tables = [load_tables(Path(folder, f"{name}.npz"))["claims"] for name in studies]
    return pd.concat(tables)


def flipped(sound: pd.DataFrame, faulty: pd.DataFrame) -> pd.DataFrame:
    """The rows that held and no longer do, with their sound estimate beside the faulty one."""
    rows = faulty.merge(sound, on=_ROW, suffixes=("", "_sound"), validate="one_to_one")
    held, holds = (
        rows[name].str.startswith(Verdict.HOLDS) for name in ("verdict_sound", "verdict")
    )
    return rows[held & ~holds]


def section(fault: Fault, rows: pd.DataFrame, tried: pd.DataFrame) -> str:
    studies = ", ".join(f"`{name}`" for name in tried.study.unique())
    link = f"[{fault.file}](../src/multispike/{fault.file})"
    table = pd.DataFrame(
        {
            "Statement": rows.statement,
            "Measured": rows.quantity,
            "Prediction": rows.prediction,
            "Without the fault": rows.estimate_sound.map("{:.3g}".format),
            "With it": rows.estimate.map("{:.3g}".format),
            "Verdict": rows.verdict,
        }
    )
    return (
        f"## {fault.name}\n\n{fault.what} Planted in {link}, it flips {len(rows)} of the "
        f"{len(tried)} rows of {studies}.\n\n{as_markdown(table)}"
    )


def page(sections: Sequence[str], seed: int, *, every_study: bool) -> str:
    scope = (
        "Each fault was tried against every study that needs no sweep."
        if every_study
        else "Each fault was tried only against the studies named for it, so it may flip other "
        "rows too."
    )
    opening = (
        f"# Engine faults\n\nHere are {len(sections)} faults, each planted in a copy of the "
        "simulator, and the rows of the [claims table](../figures/claims.md) that each *flips*: "
        f"they hold without the fault, and not with it. {scope} The studies ran at full effort, "
        f"with master seed {seed}.\n\n`./run python -m multispike.paper.faults` writes this page "
        f"from [{FAULTS.name}](../{FAULTS.as_posix()}). "
        "[Claims](claims.md#engine-faults) says more.\n"
    )
    return "\n".join([opening, *sections])


@click.command()
@click.argument("names", nargs=-1)
@click.option("--every-study", is_flag=True, help="Try every study that needs no sweep. Slow.")
def main(names: tuple[str, ...], every_study: bool) -> None:
    """Plant each engine fault in turn, and write the rows that it flips to docs/faults.md.

    With NAMES, plant only those faults, and print their rows instead. Exits with an error, and
    writes nothing, if some fault makes no row fail.
    """
    if not FAULTS.exists():
        raise click.ClickException(
            f"there is no {FAULTS} here: run this from the repository's root"
        )
    known, seed = {each.name: each for each in read_faults(FAULTS)}, read_config(CONFIG)["seed"]
    for name in set(names) - set(known):
        raise click.BadParameter(f"{name} is not one of {', '.join(known)}", param_hint="NAMES")
    faults = [known[name] for name in names or known]
    sources = [fault.planted(PACKAGE) for fault in faults]
    unswept = [name for name, entry in read_catalogue(STUDIES).items() if "sweep" not in entry]
    tried = [unswept if every_study else fault.studies for fault in faults]
    sections, unnoticed = [], []
    with copy_of(PACKAGE) as clean:
        sound = rows_of(clean, sorted({name for each in tried for name in each}), seed)
        for fault, source, studies in zip(faults, sources, tried, strict=True):
            with copy_of(clean) as broken:
                (broken / fault.file).write_text(source, encoding="utf-8")
                faulty = rows_of(broken, studies, seed)
            rows = flipped(sound, faulty)
            sections.append(section(fault, rows, faulty))
            click.echo(
                sections[-1] if names else f"{fault.name} flips {len(rows)} of {len(faulty)}"
            )
            if not (rows.verdict == Verdict.FAILS).any():
                unnoticed.append(fault.name)
    if unnoticed:
        raise click.ClickException(f"no row fails with {', '.join(unnoticed)}: sharpen one")
    if not names:
        write_text(PAGE, page(sections, seed, every_study=every_study))


if __name__ == "__main__":
    main()
