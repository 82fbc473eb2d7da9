"""`author` is who last wrote a card's words, and its history names who did the rest."""

import pytest

from tests.consolidating import consolidate

CHANGES = {
    "pin": lambda by, card: by.edit(card, pinned=True),
    "tag": lambda by, card: by.edit(card, tags=["ops"], kind="decision", text=card["text"]),
    "repeat": lambda by, card: by.add(card["text"], tags=["ops"]),
    "archive": lambda by, card: by.ok("POST", "cards/c/archive/"),
    "restore": lambda by, card: [by.ok("POST", f"cards/c/{to}/") for to in ("archive", "restore")],
    "supersede": lambda by, card: by.add("New", supersedes=[{"id": "c", "version": 1}]),
}


def history(agent, card_id):
    revisions = agent.ok("GET", f"cards/{card_id}/revisions/")["results"]
    return [(each["author"], each["changed_by"]) for each in revisions]


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_that_leaves_the_words_leaves_the_author(agent, teammate, change):
    CHANGES[change](teammate, agent.add("Deploys go out on Tuesdays", id="c"))
    assert agent.ok("GET", "cards/c/")["author"] == "codex"
    latest, *_, first = history(agent, "c")
    assert (latest, first) == (("codex", "gemini"), ("codex", "codex"))


@pytest.mark.parametrize("field", ["text", "title"])
def test_new_words_have_a_new_author(agent, teammate, field):
    assert teammate.edit(agent.add("Tuesdays"), **{field: "Fridays"})["author"] == "gemini"


def test_blocks_and_filters_name_the_writer_of_a_pinned_card(agent, teammate):
    teammate.edit(agent.add("Never push to main"), pinned=True)
    assert " codex #" in agent.context()["text"]
    assert (agent.listed("author=codex"), agent.listed("author=gemini")) == (
        ["Never push to main"],
        [],
    )


def test_a_merge_and_its_undoing_leave_both_authors(agent, teammate):
    agent.add("The cache is Redis", id="old", thread="a", tags=["ops"])
    agent.add("The cache is Redis", id="new", thread="b")
    consolidate(agent)
    (proposal,) = agent.ok("GET", "proposals/")["results"]
    teammate.ok("POST", f"proposals/{proposal['id']}/", {"decision": "merge"})
    teammate.ok("POST", "cards/old/restore/")
    for card_id in "old", "new":
        assert history(agent, card_id) == [("codex", "gemini")] * 2 + [("codex", "codex")]


def test_an_export_keeps_who_made_each_version(agent, teammate):
    teammate.edit(agent.add("Never push to main", id="c"), pinned=True)
    agent.ok("POST", "import/", agent.send("GET", "export/").getvalue(), project="ferry")
    revisions = agent.ok("GET", "cards/c/revisions/", project="ferry")["results"]
    assert [each["changed_by"] for each in revisions] == ["gemini", "codex"]
