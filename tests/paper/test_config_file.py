"""A configuration file is read as meant, or refused with its line."""

import pytest

from multispike.paper.steps.config_file import read_config


@pytest.fixture
def read(tmp_path):
    def value(text):
        (tmp_path / "mine.yaml").write_text(f"key: {text}")
        return read_config(tmp_path / "mine.yaml")["key"]

    return value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[050, 1:50, 0x10, 1.10, 2027-01-02]", ["050", "1:50", "0x10", "1.10", "2027-01-02"]),
        ("{no: true, on: , 010: null}", {"no": True, "on": None, "010": None}),
        ("[3,2,1]", [3, 2, 1]),
        ("[[2,1], [100,2000]]", [[2, 1], [100, 2000]]),
        ("[N,2 N, 500]", ["N", "2 N", 500]),
        ("[&a {x: 1, y: 2}, {<<: *a, y: 3}]", [{"x": 1, "y": 2}, {"x": 1, "y": 3}]),
    ],
)
def test_values_arrive_as_written(read, text, value):
    assert read(text) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1\nkey: 2", "key is already on line 1.*line 2"),
        ("\n  a: {b: 1}\n  'a': {b: 2}", "a is already on line 2.*line 3"),
        ("[&a {x: 1}, {<<: *a, y: 2, y: 3}]", "y is already"),
        ("[2,500, 7,500]", "2,500 may be one number or two.*line 1"),
        ("[1,000]", "1,000 may be"),
        ("[1,000 N]", "1,000 N may be"),
        ("[0,5, 1]", "0,5 may be"),
    ],
)
def test_ambiguous_text_is_refused(read, text, message):
    with pytest.raises(ValueError, match=f"(?s){message}"):
        read(text)
