"""Tables as CSV, Markdown and TeX."""

from collections.abc import Sequence

import pandas as pd
from tabulate import tabulate

from multispike.paper.steps.typeset import markdown_text, tex_text


def as_csv(table: pd.DataFrame, digits: int | None = None) -> str:
    return str(
        table.to_csv(index=False, lineterminator="\n", float_format=digits and f"%.{digits}g")
    )


def as_markdown(table: pd.DataFrame, links: pd.Series | None = None) -> str:
    """`links` is a last column that is Markdown already."""
    cells = table.astype(str).map(markdown_text).rename(columns=markdown_text)
    if links is not None:
        cells["Links"] = links
    rows, head = cells.to_numpy().tolist(), list(cells.columns)
    return tabulate(rows, head, "github", disable_numparse=True, stralign=None) + "\n"


def paragraph_columns(widths: Sequence[float]) -> str:
    """Columns in these proportions that fill the line, with the space between them."""
    shares = (int(1000 * each / sum(widths)) / 1000 for each in widths)
    return "".join(rf"p{{\dimexpr{share}\linewidth-2\tabcolsep}}" for share in shares)


def as_tex(table: pd.DataFrame, columns: str) -> str:
    """A longtable with these column types; it needs the packages longtable and booktabs."""
    ragged = r"\raggedright " * columns.startswith("p")
    head, *body = (
        " & ".join(ragged + tex_text(str(cell)) for cell in row) + r" \tabularnewline"
        for row in (table.columns, *table.to_numpy())
    )
    opening = [rf"\begin{{longtable}}{{{columns}}}", r"\toprule", head, r"\midrule", r"\endhead"]
    return "\n".join([*opening, *body, r"\bottomrule", r"\end{longtable}", ""])


def with_interval(row: pd.Series) -> str:
    bounds = f" [{row.low:.4g}, {row.high:.4g}]" if row.low != row.high else ""
    return f"{row.estimate:.4g}{bounds}"
