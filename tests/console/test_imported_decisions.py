"""Review's decisions go out with an export, and hold in the project that imports it."""

import pytest

from accounts.models import Member
from memory.models import Proposal
from tests.api.rest.test_transfer import counts, exported, lines_of, upload
from tests.console.test_files import upload as upload_files
from tests.consolidating import consolidate, decide, proposals

FERRY = "/n/default/p/ferry/"


@pytest.fixture
def file(agent):
    agent.add("Standup is at 09:15", id="early", occurred_at="2026-03-01")
    agent.add("Standup is at 10:45", id="late", occurred_at="2026-06-01")
    agent.add("the kiln is hot", id="copy", occurred_at="2026-03-01", tags=["heat"])
    agent.add("The kiln is hot.", id="kept", occurred_at="2026-06-01")
    consolidate(agent)
    decide(agent, *proposals(agent), "keep_both")
    return exported(agent)


def decisions():
    rows = Proposal.objects.filter(store__project__name="ferry")
    return sorted(rows.values_list("status", "decision", "decided_by"))


def undo(client, decision):
    row = Proposal.objects.get(store__project__name="ferry", decision=decision)
    client.post(f"{FERRY}review/pairs/{row.pk}/undo/", {"decision": decision})


def test_a_dismissed_pair_stays_away_and_a_merge_can_be_undone(agent, owner, file):
    upload_files(owner, {"kiln.jsonl": file}, f"{FERRY}files/")
    assert exported(agent, "ferry") == file
    consolidate(agent, "ferry")
    assert proposals(agent, project="ferry") == []

    assert "the kiln is hot" in owner.get(f"{FERRY}review/log/").text
    undo(owner, "merge")
    assert agent.ok("GET", "cards/copy/", project="ferry")["state"] == "active"
    assert agent.ok("GET", "cards/kept/", project="ferry")["tags"] == []


def test_importing_again_adds_no_decision_and_reverses_no_undo(agent, owner, file):
    upload(agent, file, project="ferry")
    undo(owner, "keep_both")
    before = decisions()
    assert counts(upload(agent, file, project="ferry")) == [0, 4, 0, 0]
    assert decisions() == before
    assert len(proposals(agent, project="ferry")) == 1


def test_a_decision_is_not_applied_to_other_words(agent, file):
    agent.add("Standup is at 11:30", id="late", project="ferry")
    agent.add("the kiln is hot", id="copy", project="ferry")
    summary = upload(agent, file, project="ferry")
    assert ["a decision is left out" in note["reason"] for note in summary["notes"]] == [True] * 2
    assert decisions() == []


def test_a_decision_outlives_a_forgotten_card(agent, file):
    agent.forget(agent.ok("GET", "cards/kept/"))
    file = exported(agent)
    upload(agent, file, project="ferry")
    assert exported(agent, "ferry") == file


def test_an_editors_import_decides_under_their_own_name(agent, teammate, file):
    Member.objects.filter(user__username="second").update(role="editor")
    upload(teammate, file, project="ferry")
    assert decisions() == [("applied", "merge", "gemini"), ("dismissed", "keep_both", "gemini")]


@pytest.mark.parametrize(
    "fault", [{"cards": ["early", "early"]}, {"dropped": "kept"}, {"score": float("nan")}]
)
def test_a_faulty_decision_is_named(agent, file, fault):
    decision = next(line for line in lines_of(file) if line.get("decision") == "keep_both")
    (problem,) = upload(agent, decision | fault)["problems"]
    assert problem["reason"].startswith(next(iter(fault)))
