import pytest
from django.core.management import call_command
from django.db import OperationalError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memsea.core.cards import CardEdit, NewCard
from memsea.core.requests import ContextRequest, ProjectSettings, SearchRequest


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"text": None}, "text", "required"),
        ({"text": ""}, "text", "length >= 1"),
        ({"text": " \n　"}, "text", "blank"),
        ({"text": 5}, "text", "expected str"),
        ({"text": "x" * 32_001}, "text", "32000"),
        ({"text": "a\x00b"}, "text", "NUL"),
        ({"title": "\ud800"}, "title", "surrogate"),
        ({"title": "x" * 241}, "title", "240"),
        ({"tags": ["ok", "\x00"]}, "tags", "NUL"),
        ({"tags": [1]}, "tags[0]", "expected str"),
        ({"tags": [str(number) for number in range(33)]}, "tags", "32"),
        ({"sources": ["s"] * 21}, "sources", "20"),
        ({"kind": "Fact"}, "kind", "preference"),
        ({"pinned": "yes"}, "pinned", "expected bool"),
        ({"id": "../etc"}, "id", "a-z"),
        ({"id": "abc\n"}, "id", "a-z"),
        ({"occurred_at": "01/02/2024"}, "occurred_at", "ISO 8601"),
        ({"expires_at": "0001-01-01T00:00:00+14:00"}, "expires_at", "year"),
        ({"expires_at": 1700000000}, "expires_at", "expected datetime"),
        ({"supersedes": [{"id": "a"}]}, "supersedes[0].version", "required"),
        ({"tagz": ["typo"]}, "tagz", "unknown"),
    ],
)
def test_a_bad_field_is_named_with_its_cause(agent, fields, field, cause):
    error = agent.refused(400, "POST", "cards/", {"text": "fine"} | fields)
    assert error["details"]["field"] == field
    assert error["message"].startswith(field) and cause in error["message"]


@pytest.mark.parametrize(
    "body",
    [b'{"text": ', b"[]", b"null", b'"x"', b'{"text": "\xff"}', b"[" * 100_000, b"1" * 5000],
    ids=lambda body: repr(body[:12]),
)
@pytest.mark.parametrize("route", ["cards/", "bulk/", "search/", "context/", "cards/c/archive/"])
def test_a_malformed_body_is_refused(agent, route, body):
    assert agent.refused(400, "POST", route, body)["details"]["field"] == "body"


def test_a_byte_order_mark_and_any_content_type_are_accepted(agent):
    body = '\ufeff{"text": "好"}'.encode()
    path = "/api/v1/projects/kiln/cards/"
    response = agent.client.generic("POST", path, body, "application/x-www-form-urlencoded")
    assert response.json()["text"] == "好"


@pytest.mark.parametrize(
    "query",
    [
        *("limit=0", "limit=201", "limit=x", "kind=note", "pinned=maybe", "since=yesterday"),
        *("state=forgotten", "cursor=x", "cursor=00010101T00+14_1", "ordering=text", "tagz=a"),
        *("author=%00", "thread=%00"),
    ],
)
def test_a_bad_filter_is_refused_rather_than_ignored(agent, query):
    assert agent.refused(400, "GET", f"cards/?{query}")["details"]["field"] == query.split("=")[0]


@pytest.mark.parametrize("project", ["-x", "a%20b", "%E9%A1%B9", "a%00", "x" * 81, "a%0A"])
def test_a_bad_project_name_is_refused(agent, project):
    assert agent.refused(400, "GET", "cards/", project=project)["details"]["field"] == "project"


def test_unknown_routes_and_methods_get_json(agent):
    assert agent.refused(404, "POST", "cards", {"text": "x"})["code"] == "unknown_route"
    assert agent.refused(405, "DELETE", "cards/")["code"] == "method_not_allowed"
    assert agent.refused(400, "GET", "cards/", Host="other.example")["details"]["field"] == "Host"


def test_a_write_that_fails_midway_leaves_nothing(agent, monkeypatch):
    agent.add("first")

    def fail(*_, **__):
        raise OperationalError("disk I/O error")

    with monkeypatch.context() as patch:
        patch.setattr("memory.services.card_rows.insert_related", fail)
        agent.refused(503, "POST", "cards/", {"text": "second", "id": "b"}, key="k")
    assert agent.ok("GET", "stats/")["cards"] == 1
    assert agent.ok("POST", "cards/", {"text": "second", "id": "b"}, key="k")["version"] == 1


VALUES = st.recursive(
    st.one_of(
        *(st.none(), st.booleans(), st.integers(), st.floats()),
        st.text(st.characters(codec=None, exclude_categories=()), max_size=12),
        st.sampled_from(["fact", "c", "2026-01-01", "9999-12-31T23:59", "UTC", "\ud800", "../x"]),
    ),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "version", "\udc00"]), inner, max_size=2)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize(
    ("method", "route", "shape", "valid"),
    [
        ("POST", "cards/", NewCard, {"text": "x"}),
        ("PATCH", "cards/c/", CardEdit, {"expected_version": 1}),
        ("POST", "search/", SearchRequest, {"query": "x"}),
        ("POST", "context/", ContextRequest, {"prompt": "what about x"}),
        ("PATCH", "settings/", ProjectSettings, {}),
    ],
)
def test_no_value_causes_a_server_error(agent, method, route, shape, valid):
    agent.add("x marks the spot", id="c")

    @settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.dictionaries(st.sampled_from(shape.__struct_fields__), VALUES, max_size=2))
    def check(fields):
        assert agent.send(method, route, valid | fields).status_code < 500

    check()


def test_the_schema_is_valid_and_complete(agent, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    response = agent.send("GET", "/api/v1/schema/")
    schema = response.json()
    referred = {part.partition('"')[0] for part in response.text.split("#/components/schemas/")[1:]}
    assert referred <= schema["components"]["schemas"].keys()
    listing = schema["paths"]["/api/v1/projects/{project}/cards/"]["get"]
    assert {"kind", "tag", "limit"} <= {each["name"] for each in listing["parameters"]}
