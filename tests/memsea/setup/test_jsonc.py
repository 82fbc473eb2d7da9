import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsea.setup.connect import jsonc

ENTRY = {"command": "/opt/测试/memsea", "args": ["mcp"]}

words = st.text('ab/*,"\\]} 测', max_size=5)
values = st.recursive(
    st.none() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)
gaps = st.sampled_from(["", " ", "\n  ", "\n\t", ' // note, "a" }\n', " /* note */ ", "\r\n"])


@st.composite
def documents(draw):
    """An object, and one way to write it."""
    value = draw(st.dictionaries(words, values, min_size=1, max_size=3))
    members = [
        f"{draw(gaps)}{json.dumps(key)}:{draw(gaps)}{json.dumps(item)}{draw(gaps)}"
        for key, item in value.items()
    ]
    ending = draw(st.sampled_from(["", ","])) + draw(gaps)
    return value, f"{draw(gaps)}{{{','.join(members)}{ending}}}{draw(gaps)}"


@given(documents())
@settings(derandomize=True, deadline=None, max_examples=200)
def test_an_addition_changes_nothing_else_and_can_be_undone(document):
    value, text = document
    added = jsonc.put(text, ["servers", "memsea"], ENTRY)
    assert jsonc.parse(added) == value | {"servers": {"memsea": ENTRY}}
    assert jsonc.delete(added, ["servers", "memsea"]) == text


@given(documents(), st.data())
@settings(derandomize=True, deadline=None, max_examples=200)
def test_any_member_can_be_deleted(document, data):
    value, text = document
    key = data.draw(st.sampled_from(list(value)))
    del value[key]
    assert jsonc.parse(jsonc.delete(text, [key])) == value


def test_an_addition_follows_the_files_style():
    text = '{\n\t"a": [\n\t\t1, // one\n\t],\n\t"b": 2 // two\n}\n'
    edited = jsonc.put(jsonc.put(text, ["a", 1], 3), ["c", "d"], 4)
    assert edited == (
        '{\n\t"a": [\n\t\t1, // one\n\t\t3,\n\t],\n\t"b": 2, // two\n\t"c": {\n\t\t"d": 4\n\t}\n}\n'
    )


def test_a_container_that_holds_a_comment_stays():
    text = '{"a": {\n  // "old": 1\n}}'
    assert jsonc.delete(jsonc.put(text, ["a", "b"], 2), ["a", "b"]) == text


def test_a_mistake_is_placed_by_its_real_line():
    with pytest.raises(ValueError, match="line 4"):
        jsonc.parse('{\n/* a\nb */ "a": 1\n"b": 2}')
