import pytest

from memsea.core.errors import InvalidInput
from memsea.mcp import arguments
from memsea.mcp.toolbox import TOOL_SETS


def read(tool, **given):
    return arguments.read(given, TOOL_SETS["full"][tool].schema)


@pytest.mark.parametrize(
    ("name", "sent", "meant"),
    [
        ("tags", '["ops","dns"]', ["ops", "dns"]),
        ("tags", "billing, 运维", ["billing", "运维"]),
        ("tags", "2026", ["2026"]),
        ("tags", [2026], ["2026"]),
        ("sources", "docs/a,b.md", ["docs/a,b.md"]),
        ("pinned", "True", True),
        ("pinned", "false", False),
        ("expectedVersion", "4", 4),
        ("expectedVersion", 4.0, 4),
        ("id", 123456789012, "123456789012"),
        ("body", '["not", "a list"]', '["not", "a list"]'),
        ("body", "null", "null"),
        ("supersedes", '[{"id": "a", "version": "2"}]', [{"id": "a", "version": 2}]),
        ("supersedes", {"id": "a", "version": 2}, [{"id": "a", "version": 2}]),
    ],
)
def test_values_are_read_by_their_declared_type(name, sent, meant):
    assert read("remember", **{"body": "x", name: sent})[name] == meant


def test_blanks_mean_not_given_except_where_they_clear_a_field():
    blanks = {"id": "", "project": "", "kind": None, "tags": None, "title": None}
    assert read("remember", body="x", **blanks) == {"body": "x"}
    cleared = read("remember", body="x", title="", expiresAt=None)
    assert cleared == {"body": "x", "title": None, "expiresAt": None}


@pytest.mark.parametrize(
    ("tool", "given", "field"),
    [
        ("search", {}, "query"),
        ("search", {"query": ""}, "query"),
        ("search", {"query": {"text": "x"}}, "query"),
        ("search", {"query": "x", "limt": 3}, "limt"),
        ("search", {"query": "x", "limit": "many"}, "limit"),
        ("search", {"query": "x", "limit": True}, "limit"),
        ("search", {"query": "x", "limit": 0}, "limit"),
        ("search", {"query": "x", "limit": 101}, "limit"),
        ("search", {"query": "x", "kind": "rumour"}, "kind"),
        ("search", {"query": "x", "tags": [["a"]]}, "tags[0]"),
        ("remember", {"body": "x", "supersedes": ["a"]}, "supersedes[0]"),
        ("remember", {"body": "x", "supersedes": [{"id": "a"}]}, "supersedes[0].version"),
    ],
)
def test_a_bad_argument_is_named(tool, given, field):
    with pytest.raises(InvalidInput) as refusal:
        read(tool, **given)
    assert refusal.value.details["field"] == field
