"""Tables as CSV, Markdown and TeX."""

import re
import unicodedata

import pandas as pd
from tabulate import tabulate

_SUBSCRIPTS, _SUPERSCRIPTS = "₀₁₂₃₄₅₆₇₈₉₊ᵢⱼ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵀ"


def _greek_command(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return "\\" + (name.lower() if letter.islower() else name.title())


_SYMBOLS = {
    **{letter: _greek_command(letter) for letter in "αβγδεζηθκλμνξπρστφχψωΓΔΘΠΣΦΨΩ"},
    **{"ℓ": r"\ell", "∞": r"\infty", "∇": r"\nabla", "√": r"\surd", "‖": r"\|", "⊗": r"\otimes"},
    **{"×": r"\times", "·": r"\cdot", "−": "-", "±": r"\pm", "≤": r"\le", "≥": r"\ge", "≠": r"\ne"},
    **{"→": r"\to", "∩": r"\cap", "⟨": r"\langle", "⟩": r"\rangle", "~": r"\sim"},
    **{"|": "|", "<": "<", ">": ">"},
}
_TEX = str.maketrans(
    {symbol: f"${command}$" for symbol, command in _SYMBOLS.items()}
    | {special: f"\\{special}" for special in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\^{}", "[": "{[}", "]": "{]}"}
)


def as_csv(table: pd.DataFrame, digits: int | None = None) -> str:
    return str(
        table.to_csv(index=False, lineterminator="\n", float_format=digits and f"%.{digits}g")
    )


def as_markdown(table: pd.DataFrame) -> str:
    rows = [
        [re.sub(r"[\\|*_<`$~]", r"\\\g<0>", str(cell)) for cell in row] for row in table.to_numpy()
    ]
    return (
        tabulate(rows, list(table.columns), "github", disable_numparse=True, stralign=None) + "\n"
    )


def tex_text(text: str) -> str:
    """ASCII that pdfLaTeX typesets as this text."""
    text = text.translate(_TEX).replace("$\\pi$\N{COMBINING MACRON}", r"$\bar\pi$")
    for letters, mark in ((_SUBSCRIPTS, "_"), (_SUPERSCRIPTS, "^")):
        for run in sorted(re.findall(f"[{letters}]+", text), key=len, reverse=True):
            plain = unicodedata.normalize("NFKC", run).replace("−", "-")
            text = text.replace(run, f"${{}}{mark}{{{plain}}}$")
    return text


def as_tex(table: pd.DataFrame, columns: str) -> str:
    """A longtable with these column types; it needs the packages longtable and booktabs."""
    head, *body = (
        " & ".join(tex_text(str(cell)) for cell in row) + r" \\"
        for row in (table.columns, *table.to_numpy())
    )
    lines = [
        rf"\begin{{longtable}}{{{columns}}}",
        r"\toprule",
        head,
        r"\midrule",
        r"\endhead",
        *body,
    ]
    return "\n".join([*lines, r"\bottomrule", r"\end{longtable}", ""])
