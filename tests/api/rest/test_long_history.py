"""Exports and imports of cards whose history does not fit one line."""

import json

import pytest

from accounts.models import Member
from memory.models import Revision
from memory.queries import export
from memsea.importers import long_lines
from tests.api.rest.test_transfer import SECRET, counts, exported, lines_of, upload

MOMENT = "2026-03-04T09:30:00Z"


def whole_line(versions, length=100, **fields):
    """A card as 0.2.0 exported it. Every version has the same time."""

    def version(number):
        text = f"Draft {number} ".ljust(length, "窑" if number % 2 else "k")
        return {"text": text, "state": "active", "version": number, "author": "codex"}

    card = {"format": 1, "id": "long", "created_at": MOMENT} | version(versions) | fields
    return card | {"revisions": [version(number) for number in range(1, versions)]}


def texts_of(line):
    return [each["text"] for each in [*line["revisions"], line]]


def history(agent, project=None):
    found, route = [], "cards/long/revisions/?limit=200"
    while route:
        page = agent.ok("GET", route, project=project)
        found, route = found + page["results"], page["next"]
    return [each["text"] for each in reversed(found)]


@pytest.mark.parametrize("versions", [199, 200, 201, 400, 1234])
def test_a_long_history_goes_out_in_short_lines_and_comes_back_whole(agent, versions):
    line = whole_line(versions, length=3000)
    before, after = {"id": "before", "text": "One"}, {"id": "after", "text": "Two"}
    assert counts(upload(agent, before, line, after)) == [3, 0, 0, 0]
    file = exported(agent)
    assert max(map(len, file.splitlines())) < 900_000
    assert [each["id"] for each in lines_of(file) if "id" in each] == ["before", "long", "after"]

    summary = upload(agent, file, project="ferry")
    assert (counts(summary), summary["notes"]) == ([3, 0, 0, 0], [])
    assert history(agent, "ferry") == texts_of(line)
    assert counts(upload(agent, file, project="ferry")) == [0, 3, 0, 0]
    assert exported(agent, "ferry") == file


@pytest.fixture
def split(agent, monkeypatch):
    """The lines of a card that takes three."""
    monkeypatch.setattr(export, "LINE_REVISIONS", 4)
    upload(agent, whole_line(11))
    lines = lines_of(exported(agent))
    assert len(lines) == 3
    return lines


def test_an_interrupted_import_leaves_the_present_text_and_the_next_one_finishes(agent, split):
    upload(agent, split[0], project="ferry")
    assert agent.listed(project="ferry") == agent.listed()
    assert counts(upload(agent, *split, project="ferry")) == [0, 1, 0, 0]
    assert history(agent, "ferry") == history(agent)


def test_history_reaches_no_other_card_of_that_id(agent, split):
    upload(agent, {"id": "long", "text": "Another card", "version": 50}, project="ferry")
    summary = upload(agent, *split, project="ferry")
    assert "history is left out" in summary["notes"][0]["reason"]
    assert history(agent, "ferry") == ["Another card"]


def test_history_brings_back_no_forgotten_words(agent, split):
    upload(agent, split[0], project="ferry")
    agent.ok("DELETE", "cards/long/?expected_version=11", project="ferry")
    upload(agent, *split, project="ferry")
    stored = Revision.objects.filter(card__store__project__name="ferry")
    assert not stored.filter(text__contains="Draft").exists()


def test_a_page_of_history_stays_in_its_project_and_ends_with_a_forget(agent, outsider, split):
    route = agent.ok("GET", "records/")["next"]
    assert agent.ok("GET", route)["results"] == split[1:2]
    outsider.add("A card of another namespace")
    assert outsider.ok("GET", route)["results"] == []
    agent.forget({"id": "long", "version": 11})
    assert agent.ok("GET", route)["results"] == []


def test_only_an_owner_adds_history(agent, teammate, split):
    Member.objects.filter(user__username="second").update(role="editor")
    upload(agent, split[0], project="ferry")
    upload(teammate, *split, project="ferry")
    assert len(history(agent, "ferry")) == 4


def test_secrets_in_further_history_are_masked_or_refused(agent, split):
    split[1]["revisions"][0]["text"] = f"Key {SECRET}"
    assert "masked" in upload(agent, *split, project="ferry")["notes"][0]["reason"]
    assert SECRET.encode() not in exported(agent, "ferry")
    refusing = {"settings": {"secret_policy": "refuse"}}
    assert "refuses" in upload(agent, refusing, *split, project="dock")["problems"][0]["reason"]


@pytest.mark.parametrize("options", [{}, {"sort_keys": True}, {"ensure_ascii": False}])
def test_a_long_line_imports_in_any_spelling(agent, options):
    line = whole_line(60, length=30_000, title='a "quoted" \\ [title], {}')
    del line["created_at"]
    body = b"\xef\xbb\xbf " + json.dumps(line, **options).encode() + b"\r"
    summary = upload(agent, body, {"id": "after", "text": "Two"})
    assert (counts(summary), summary["notes"]) == ([2, 0, 0, 0], [])
    assert history(agent) == texts_of(line)


def test_only_an_exported_line_may_have_any_length(agent, monkeypatch):
    monkeypatch.setattr(long_lines, "MAX_LINE_BYTES", 6 * 2**20)
    line = whole_line(70, length=30_000)
    (problem,) = upload(agent, json.dumps(line, sort_keys=True).encode())["problems"]
    assert "over 6 MB" in problem["reason"]
    assert counts(upload(agent, line)) == [1, 0, 0, 0]
    assert history(agent) == texts_of(line)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda line: line[:-50_000], "not one JSON object"),
        (lambda line: line + b"{}", "not one JSON object"),
        (lambda line: b"[" + line + b"]", "not one JSON object"),
        (lambda line: line.replace(b"Draft 9 ", b"\xff"), "not UTF-8"),
        (lambda line: line.replace(b'"version": 9,', b'"version": 2,'), "versions must rise"),
        (lambda line: line.replace(b"Draft 9 ", b"k" * 1_200_000), "over 750,000 characters"),
    ],
)
def test_a_damaged_long_line_is_named_and_costs_no_other(agent, damage, reason):
    line = damage(json.dumps(whole_line(12, length=30_000)).encode())
    summary = upload(agent, line, b"{", {"id": "after", "text": "Two"})
    assert [each["origin"] for each in summary["problems"]] == ["body:1", "body:2"]
    assert reason in summary["problems"][0]["reason"]
    assert agent.listed() == ["Two"]
