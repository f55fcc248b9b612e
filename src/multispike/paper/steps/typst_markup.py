"""Plain text with Unicode mathematics, as Typst markup that nothing in the text can steer.

Words go in strings. In formulas, all but single letters and numbers are escaped.
"""

import itertools
import re
import unicodedata
from collections.abc import Iterator

from multispike.paper.steps.typeset import ACCENTS, SUBSCRIPTS, SUPERSCRIPTS, script_of

_ACCENT = f"[{''.join(ACCENTS)}]?"
# A letter on its own is a variable, unless it is an article, labels a panel or is in "i.e.".
_VARIABLE = r"(?<![A-Za-zé'’.])(?!(?<=\()[b-f]\))[B-Zb-z](?![A-Za-zé]|\.[eg]\.)"
_SYMBOL = re.compile(rf"(√[A-Za-z\d](?![A-Za-z\d])|(?:{_VARIABLE}|[α-ω]){_ACCENT}|[≫≪≤≥∈∇∞→])")


def _plain(letters: str) -> str:
    return unicodedata.normalize("NFKC", letters)


def _power_of_ten(match: re.Match[str]) -> str:
    return f"{match[1]}×" * (match[1] != "1") + f"10^({int(match[2])})"


def _one_notation(text: str) -> str:
    """With every subscript as _(…), and every superscript behind a caret."""
    text = re.sub(r"(?<![\w.])(\d+(?:\.\d+)?)e([-+]?\d+)\b", _power_of_ten, text)
    text = re.sub(r"(?<=[a-z]{2})'", "’", text)
    text = re.sub(r"(?<![\w)])-(?=\d)", "−", text)
    text = re.sub(rf"_([A-Za-z][{SUBSCRIPTS}]*)(?![A-Za-z])", r"_(\1)", text)
    text = re.sub(f"[{SUBSCRIPTS}]+", lambda match: f"_({_plain(match[0])})", text)
    text = re.sub(f"[{SUPERSCRIPTS}]+", lambda match: f"^({_plain(match[0])})", text)
    return re.sub(r"(?<=\S)\*", "^(∗)", text)


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each with its mark: "^" or "_" for a script, and "" for the rest."""
    while mark := re.search(r"\^|_(?=\()", text):
        script, rest = script_of(text[mark.end() :])
        yield "", text[: mark.start() if script else mark.end()]
        if script:
            yield mark[0], script
        text = rest
    yield "", text


def _atom(text: str) -> str:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?|[A-Za-zα-ω]", text):
        return text
    if len(text) > 1:
        return f"accent({text[0]}, {_atom(text[1])})"
    return r"\u{2212}" if text == "-" else rf"\u{{{ord(text):x}}}"


def _formula(text: str) -> str:
    atoms = rf"[0-9]+(?:\.[0-9]+)?|[A-Za-zα-ω]{_ACCENT}|\S"
    return " ".join(
        f"{mark}({_formula(piece)})" if mark else " ".join(map(_atom, re.findall(atoms, piece)))
        for mark, piece in _pieces(text)
    )


def _runs(text: str) -> Iterator[tuple[bool, str]]:
    """Whether each is a formula, and its code or its words."""
    for mark, piece in _pieces(text):
        if mark:
            yield True, f"{mark}({_formula(piece)})"
            continue
        for index, part in enumerate(_SYMBOL.split(piece)):
            if index % 2:
                yield True, f"sqrt({part[1]})" if part[0] == "√" else _formula(part)
            elif part:
                yield False, part


def _joined(words: str) -> str:
    """With word joiners, since a line may otherwise break wherever words touch a formula."""
    return re.sub(r"^(?=\S)|(?<=[^\s-])\Z|(?<=\|)(?=\S)", "\u2060", words)


def typst_text(text: str) -> str:
    """Variables are in italics, and 1e-6 is a power of ten. An underscore lowers, as a caret
    raises, one letter or what follows in brackets."""
    text = re.sub(r" ([=<>≤≥≫~−]) ", "\u00a0\\1\u00a0", _one_notation(text))  # on one line
    markup = []
    for is_formula, group in itertools.groupby(_runs(text), lambda run: run[0]):
        parts = [part for _, part in group]
        if is_formula:
            markup.append("$" + '""' * parts[0].startswith(("^", "_")) + " ".join(parts) + "$")
        else:
            words = re.sub(r'["\\]', r"\\\g<0>", "".join(parts))
            markup.append(f'#"{_joined(words)}";')
    return "".join(markup)
