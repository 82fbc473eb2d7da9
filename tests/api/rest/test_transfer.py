import json

import pytest

from accounts.models import Member, Project
from memory.queries import export
from memsea.importers import batches
from tests.agents import Agent

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def exported(agent, project=None):
    return agent.send("GET", "export/", project=project).getvalue()


def lines_of(data):
    return [json.loads(line) for line in data.split(b"\n") if line]


def upload(agent, *lines, query="", project=None):
    body = b"\n".join(
        line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines
    )
    return agent.ok("POST", f"import/{query}", body, project=project)


def counts(summary):
    return [summary[name] for name in ("created", "unchanged", "redacted", "skipped")]


@pytest.fixture
def history(agent, teammate):
    agent.ok("PATCH", "settings/", {"min_score": 0.4, "time_zone": "Asia/Shanghai"})
    pinned = agent.add("每晚备份\u2028订单库", id="z", pinned=True, tags=["运维"], thread="ops")
    teammate.edit(pinned, title="Backups", sources=["runbook"])
    agent.add("The freeze has ended", id="y", expires_at="2020-01-01T00:00:00Z")
    agent.add("We build with Gradle", id="x")
    agent.add("We build with Bazel", id="w", supersedes=[{"id": "x", "version": 1}])
    agent.add("Hello", id="v", kind="message")
    agent.ok("POST", "cards/v/archive/")
    agent.forget(agent.add("The vault is under the stairs", id="u"))
    return exported(agent)


def test_an_export_rebuilds_the_project_and_a_second_import_changes_nothing(agent, history):
    assert counts(upload(agent, history, project="ferry")) == [6, 0, 0, 0]
    assert exported(agent, "ferry") == history
    for route in "cards/z/revisions/", "cards/?state=any&expired=true", "cards/x/", "settings/":
        original, copy = (agent.send("GET", route, project=name) for name in ("kiln", "ferry"))
        without_cursors = [each.text.split(',"cursors"')[0] for each in (original, copy)]
        assert without_cursors[0].replace("kiln", "ferry") == without_cursors[1]
    agent.refused(410, "GET", "cards/u/", project="ferry")
    assert agent.found("bazel", project="ferry") == ["We build with Bazel"]

    feed = agent.ok("GET", "changes/", project="ferry")
    assert counts(upload(agent, history, project="ferry")) == [0, 6, 0, 0]
    assert agent.ok("GET", "changes/", project="ferry") == feed


def test_an_export_holds_no_forgotten_words(history):
    assert b"stairs" not in history
    assert "text" not in lines_of(history)[-1]


def test_pages_lose_nothing_and_keep_the_order_of_arrival(agent, monkeypatch):
    monkeypatch.setattr(export, "PAGE_CARDS", 5)
    monkeypatch.setattr(batches, "BATCH_RECORDS", 4)
    ids = [f"c{number}" for number in range(15, 0, -1)]
    upload(agent, *({"id": each, "text": each} for each in ids))
    assert [line["id"] for line in lines_of(exported(agent))] == ids
    paged, route = [], "records/"
    while route:
        page = agent.ok("GET", route)
        paged, route = paged + page["results"], page["next"]
    assert paged == lines_of(exported(agent))


def test_no_card_or_tombstone_is_replaced(agent, history):
    agent.edit({"id": "w", "version": 1}, text="We build with Buck")
    agent.forget({"id": "z", "version": 2})
    buried = {"id": "y", "state": "forgotten", "version": 9}
    summary = upload(agent, history)
    assert counts(summary) == [0, 4, 0, 2]
    assert [each["origin"] for each in summary["problems"]] == ["body:2", "body:5"]
    assert "was forgotten" in summary["problems"][0]["reason"]
    assert counts(upload(agent, buried)) == [0, 0, 0, 1]
    assert agent.listed() == ["We build with Buck"]
    assert agent.ok("GET", "cards/y/")["version"] == 1


@pytest.mark.parametrize(
    "other", [{"sources": ["b.md"]}, {"thread": "b.md"}, {"occurred_at": "2026-03-05T00:00:00Z"}]
)
def test_only_a_notes_card_is_the_same_in_another_place(agent, other):
    card = {"id": "a", "text": "One", "sources": ["a.md"], "occurred_at": "2026-03-04T00:00:00Z"}
    assert counts(upload(agent, card, card | other)) == [1, 0, 0, 1]
    (problem,) = upload(agent, card | other)["problems"]
    assert problem["reason"].endswith(f"It differs in: {next(iter(other))}.")
    assert counts(upload(agent, card | {"occurred_at": None})) == [0, 1, 0, 0]
    noted = card | {"from_note": True}
    assert counts(upload(agent, noted | other, noted)) == [0, 2, 0, 0]


def test_only_an_owner_imports_authors_versions_and_times(agent, teammate, history):
    Member.objects.filter(user__username="second").update(role="editor")
    summary = upload(teammate, history, project="ferry")
    assert "only for a namespace's owner" in summary["notes"][0]["reason"]
    original, copy = (agent.ok("GET", "cards/x/", project=name) for name in ("kiln", "ferry"))
    assert (copy["version"], copy["state"], copy["superseded_by"]) == (1, "superseded", "w")
    assert copy["author"] != original["author"]
    assert copy["created_at"] > original["created_at"]
    assert copy["occurred_at"] == original["occurred_at"]
    assert counts(upload(teammate, history, project="ferry")) == [0, 6, 0, 0]


def test_a_dry_run_counts_and_stores_nothing(agent, history):
    assert counts(upload(agent, history, query="?dry_run=1", project="ferry")) == [6, 0, 0, 0]
    assert not Project.objects.filter(name="ferry").exists()


def test_secrets_are_masked_in_every_version(agent):
    line = {"id": "a", "text": "Rotated", "version": 2, "revisions": [{"text": f"Key {SECRET}"}]}
    assert counts(upload(agent, line, {"id": "b", "text": "x", "author": SECRET})) == [1, 0, 1, 1]
    assert SECRET.encode() not in exported(agent)
    agent.ok("PATCH", "settings/", {"secret_policy": "refuse"})
    assert "refuses" in upload(agent, line | {"id": "c"})["problems"][0]["reason"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"{", "not one JSON object"),
        (b"[1]", "not one JSON object"),
        (b"[" * 100_000, "not one JSON object"),
        ("备份".encode("gbk"), "not UTF-8"),
        ({"id": "a"}, "text: is required"),
        ({"id": "../a", "text": "x"}, "id: use up to"),
        ({"id": "a", "text": "x", "format": 2}, "newer Memsea"),
        ({"id": "a", "text": "x", "colour": 2}, "colour: unknown field"),
        ({"id": "a", "text": "x", "state": "superseded"}, "superseded_by: is required"),
        ({"id": "a", "text": "x", "revisions": [{"text": "y"}]}, "versions must rise"),
        ({"id": "a", "text": "x", "version": 2, "revisions": [{}]}, "revisions[0].text"),
        ({"id": "first", "text": "Other words"}, "body:1 has the same id"),
        ({"settings": {"time_zone": "Mars"}}, "time_zone"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_the_rest_import(agent, line, reason):
    first = b'\xef\xbb\xbf{"id": "first", "text": "One"}\r'
    summary = upload(agent, first, line, b"", {"id": "last", "text": "Two"})
    assert counts(summary) == [2, 0, 0, 1]
    assert summary["problems"][0]["origin"] == "body:2"
    assert reason in summary["problems"][0]["reason"]


def test_a_file_of_something_else_is_turned_down_early(agent):
    summary = upload(agent, b"prose\n" * 100_000)
    assert summary["skipped"] == 100
    assert "not JSON Lines" in summary["problems"][-1]["reason"]


def test_an_imported_card_can_be_edited_and_forgotten(agent):
    upload(agent, {"id": "a", "text": "Now", "version": 7, "revisions": [{"text": "Then"}]})
    assert agent.edit({"id": "a", "version": 7}, text="Next")["version"] == 8
    agent.forget({"id": "a", "version": 8})
    assert b"Then" not in exported(agent)


def test_export_needs_the_project(agent, outsider, history):
    assert exported(outsider) == b""
    Agent("limited", projects=["ferry"]).refused(403, "GET", "export/")


def test_if_absent_leaves_a_card_alone(agent):
    agent.add("First", id="a")
    again = agent.add("Second", id="a", if_absent=True)
    assert (again["outcome"], again["text"], again["version"]) == ("unchanged", "First", 1)
