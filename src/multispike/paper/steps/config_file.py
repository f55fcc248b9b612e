"""Read a configuration's YAML as it was meant, or refuse it with the line at fault."""

import itertools
import re
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import ComposerError

_TAG = "tag:yaml.org,2002:"
# All else stays text for `parse_config`. YAML 1.1 would read 050 as 40, 1:50 as 110 and `no` as
# false, even in a name.
_NOT_TEXT = {
    "int": r"0|[1-9][0-9]*",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "null": r"~|null|Null|NULL|",
    "merge": r"<<",
}
_THOUSANDS = re.compile(r"[-+]?\d{1,3},\d{3}(\D.*)?")


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers = {  # noqa: RUF012
        None: [(_TAG + tag, re.compile(rf"(?:{text})\Z")) for tag, text in _NOT_TEXT.items()]
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, lines = super().compose_mapping_node(anchor), dict[str, int]()
        for key, _ in node.value:
            if (name := str(key.value)) in lines:
                problem = f"{name} is already on line {lines[name]}: rename or remove one"
                raise ComposerError(problem=problem, problem_mark=key.start_mark)
            lines[name] = key.start_mark.line + 1
        return node

    def compose_sequence_node(self, anchor: Any) -> yaml.SequenceNode:
        node = super().compose_sequence_node(anchor)
        gaps = list(itertools.pairwise(node.value))
        tight = [(a, b) for a, b in gaps if b.start_mark.index == a.end_mark.index + 1]
        for before, after in tight:
            text = f"{before.value},{after.value}"
            # [3,2,1] is a list, but [2,500] and [0,5, 1] may hold numbers with commas in them.
            if re.search(r"\d,\d", text) and (len(tight) < len(gaps) or _THOUSANDS.fullmatch(text)):
                problem = (
                    f"{text} may be one number or two: write numbers without commas, as 2500 or "
                    "0.5, and put a space after each comma of a list"
                )
                raise ComposerError(problem=problem, problem_mark=before.start_mark)
        return node


def read_config(path: str | Path) -> Any:
    try:
        with Path(path).open("rb") as file:
            return yaml.load(file, _Loader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None
