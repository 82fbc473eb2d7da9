import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.properties import OF_JSON_LINES, OF_TEXT

quick = settings(derandomize=True, database=None, deadline=None, max_examples=200)

ODD_VALUES = [
    *(None, True, -1, 2**64, 1.5, "", " ", "\x00", "\ud800", "x" * 2000, [], [[]], {}, {"a": {}}),
    *("forgotten", "superseded", "user", "0001-01-01", "9999-12-31T23:59-23:59", "/\x00"),
]


@st.composite
def damaged(draw, value):
    """The value, with a few of its parts replaced or dropped."""
    if draw(st.integers(0, 11)) == 11:
        return draw(st.sampled_from(ODD_VALUES))
    if isinstance(value, dict):
        kept = (key for key in value if draw(st.integers(0, 11)) < 11)
        return {key: draw(damaged(value[key])) for key in kept}
    return [draw(damaged(each)) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("holds", OF_TEXT)
def test_any_text(holds):
    @quick
    @given(st.lists(st.sampled_from(OF_TEXT[holds]) | st.characters(), max_size=16).map("".join))
    def check(text):
        holds(text)

    check()


@pytest.mark.parametrize("holds", OF_JSON_LINES)
def test_any_json_lines(holds):
    @settings(quick, max_examples=100)
    @given(st.lists(st.sampled_from(OF_JSON_LINES[holds]).flatmap(damaged), max_size=5))
    def check(values):
        holds("\n".join(map(json.dumps, values)))

    check()
