"""Plain text with Unicode mathematics and carets, as Markdown and as TeX."""

import re
import unicodedata
from collections.abc import Callable, Iterator

SUBSCRIPTS, SUPERSCRIPTS = "₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₒₓₕₖₗₘₙₚₛₜᵢⱼᵣ", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ᵀⁿᵈᵏᵖʳ"
ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot"}
_BARE_EXPONENT = re.compile(r"[−-]?⊗?(?:\d+(?:\.\d+)?|\w)")


def _greek_command(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    return "\\" + (name.lower() if letter.islower() else name.title())


_MATH = {
    **{letter: _greek_command(letter) for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"},
    **{"ℓ": r"\ell", "∞": r"\infty", "∇": r"\nabla", "√": r"\surd", "‖": r"\|", "⊗": r"\otimes"},
    **{"×": r"\times", "·": r"\cdot", "−": "-", "±": r"\pm", "≤": r"\le", "≥": r"\ge", "≠": r"\ne"},
    **{"→": r"\to", "∩": r"\cap", "⟨": r"\langle", "⟩": r"\rangle", "~": r"\sim", "≈": r"\approx"},
    **{"≫": r"\gg", "≪": r"\ll", "∈": r"\in", "∉": r"\notin", "∝": r"\propto", "∂": r"\partial"},
    **{"∫": r"\int", "⊥": r"\perp", "∓": r"\mp", "′": "'", "…": r"\ldots", "↦": r"\mapsto"},
    **{"½": "1/2", "¼": "1/4", "¾": "3/4", "|": "|", "<": "<", ">": ">"},
}
_TEXT = {special: f"\\{special}" for special in "&%$#_{}"} | {
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "[": "{[}", "]": "{]}"},
    **{"–": "--", "—": "---", "’": "'", "‘": "`", "“": "``", "”": "''", "é": r"\'e", "ö": r"\"o"},
}
_TOKEN = re.compile(f"([{SUBSCRIPTS}]+)|([{SUPERSCRIPTS}]+)|(.)([{''.join(ACCENTS)}]?)")


def script_of(text: str) -> tuple[str, str]:
    """What a caret before this text raises, without its brackets, and the rest."""
    depth = 0
    for end, letter in enumerate(text if text.startswith("(") else ""):
        depth += (letter == "(") - (letter == ")")
        if not depth:
            return text[1:end], text[end + 1 :]
    bare = _BARE_EXPONENT.match(text)
    return (bare[0], text[bare.end() :]) if bare else ("", text)


def _with_exponents(text: str, plain: Callable[[str], str], raised: str) -> Iterator[str]:
    while "^" in text:
        before, _, after = text.partition("^")
        exponent, text = script_of(after)
        inner = "".join(_with_exponents(exponent, plain, raised))
        yield plain(before) + (raised % inner if exponent else plain("^"))
    yield plain(text)


def _markdown_plain(text: str) -> str:
    return re.sub(r"[\\|*_<`$~]|\](?=\()", r"\\\g<0>", text)


def _tex_token(match: re.Match[str]) -> str:
    low, high, letter, accent = match.groups()
    if low or high:
        plain = unicodedata.normalize("NFKC", low or high).replace("−", "-")
        return f"${{}}{'_' if low else '^'}{{{plain}}}$"
    if accent:
        return f"$\\{ACCENTS[accent]}{{{_MATH.get(letter, letter)}}}$"
    return f"${_MATH[letter]}$" if letter in _MATH else _TEXT.get(letter, letter)


def markdown_text(text: str) -> str:
    return "".join(_with_exponents(text, _markdown_plain, "<sup>%s</sup>"))


def tex_text(text: str) -> str:
    """ASCII that pdfLaTeX typesets as this text, without any package."""
    parts = _with_exponents(
        text, lambda each: _TOKEN.sub(_tex_token, each), r"\textsuperscript{%s}"
    )
    return "".join(parts)
