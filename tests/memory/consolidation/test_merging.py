import pytest

from memory.consolidation import run
from memory.models import Revision, Store
from tests.consolidating import consolidate, proposals


def read(agent, key, **options):
    return agent.ok("GET", f"cards/{key}/", **options)


@pytest.fixture
def twins(agent):
    agent.add("we deploy on  Tuesdays", id="old", tags=["ops"], sources=["wiki"], pinned=True)
    agent.add("We deploy on Tuesdays.", id="new", tags=["ci"])


def test_the_same_statement_is_merged_with_its_tags_sources_and_pin(agent, twins):
    job = consolidate(agent)
    assert (job["examined"], job["merged"], job["proposed"]) == (2, 1, 0)
    assert job["pairs"] == [{"outcome": "merged", "cards": ["new", "old"], "score": 1}]
    new, old = read(agent, "new"), read(agent, "old")
    assert (new["tags"], new["sources"], new["pinned"]) == (["ci", "ops"], ["wiki"], True)
    assert (old["state"], old["superseded_by"]) == ("superseded", "new")
    assert {(card["author"], card["via"]) for card in (new, old)} == {("codex", "consolidation")}
    assert agent.found("deploy") == ["We deploy on Tuesdays."]


def test_a_merge_is_undone_whole_and_stays_undone(agent, twins):
    consolidate(agent)
    agent.edit(read(agent, "new"), tags=["ci", "ops", "later"])
    agent.ok("POST", "cards/old/restore/")
    new = read(agent, "new")
    assert (new["tags"], new["sources"], new["pinned"]) == (["ci", "later"], [], False)
    assert read(agent, "old")["tags"] == ["ops"]
    assert consolidate(agent, threshold=0.5)["pairs"] == []
    assert len(agent.listed()) == 2


def gains(agent, key, **options):
    card = read(agent, key, **options)
    return card["tags"], card["sources"], card["pinned"]


def test_undoing_the_first_of_a_chain_of_merges_reaches_its_last_card(agent, twins):
    consolidate(agent)
    agent.add("We deploy on Tuesdays", id="newest", sources=["wiki"])
    consolidate(agent)
    agent.ok("POST", "cards/old/restore/")
    assert gains(agent, "newest") == (["ci"], ["wiki"], False)
    agent.ok("POST", "cards/new/restore/")
    assert [gains(agent, key) for key in ("new", "newest")] == [
        (["ci"], [], False),
        ([], ["wiki"], False),
    ]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_what_two_copies_gave_goes_back_with_the_last_of_them(agent, order):
    for key in order:
        agent.add("We use tabs", id=key, tags=["style"], pinned=True)
    agent.add("We use tabs", id="kept")
    consolidate(agent)
    agent.ok("POST", "cards/a/restore/")
    assert gains(agent, "kept") == (["style"], [], True)
    agent.ok("POST", "cards/b/restore/")
    assert gains(agent, "kept") == ([], [], False)


def test_a_pin_that_was_set_again_on_purpose_outlives_the_undoing(agent, twins):
    consolidate(agent)
    for pinned in False, True:
        agent.edit(read(agent, "new"), pinned=pinned)
    agent.ok("POST", "cards/old/restore/")
    assert gains(agent, "new") == (["ci"], [], True)


def test_a_merge_is_undone_in_the_project_that_its_cards_went_to(agent, twins):
    consolidate(agent)
    agent.ok("POST", "import/", agent.send("GET", "export/").getvalue(), project="ferry")
    agent.ok("POST", "cards/old/restore/", project="ferry")
    assert gains(agent, "new", project="ferry") == (["ci"], [], False)


def test_cards_brought_back_from_one_group_do_not_merge_with_each_other(agent, twins):
    agent.add("We deploy on Tuesdays", id="newest")
    assert consolidate(agent)["merged"] == 2
    for key in "old", "new":
        agent.ok("POST", f"cards/{key}/restore/")
    assert consolidate(agent)["merged"] == 0
    assert len(agent.listed()) == 3


@pytest.mark.parametrize("dry_run", [False, True])
def test_every_original_resolves_after_many_transactions(agent, monkeypatch, dry_run):
    monkeypatch.setattr(run, "CARDS_PER_TRANSACTION", 7)
    cards = [
        {"id": f"c{number}", "text": f"Shard {number % 2} is full", "tags": [f"t{number}"]}
        for number in range(40)
    ]
    agent.ok("POST", "bulk/", {"cards": cards})
    before = agent.ok("GET", "changes/")
    assert consolidate(agent, dry_run=dry_run)["merged"] == 38
    if dry_run:
        assert (agent.ok("GET", "changes/"), proposals(agent)) == (before, [])
        assert consolidate(agent)["merged"] == 38
    for number in range(38):
        assert read(agent, f"c{number}")["superseded_by"] == f"c{38 + number % 2}"
    assert len(read(agent, "c39")["tags"]) == 20


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Standup is at 09:15", "Standup is at 10:45"),
        ("Shard 3 holds 40 GB", "Shard 8 holds 90 GB"),
        ("周五可以发布", "周五不可以发布"),
        ("Billing calls Search", "Search calls Billing"),
        ("The flag is userId", "The flag is userID"),
    ],
)
def test_distinct_facts_are_stored_and_never_merged(agent, model, first, second):
    assert [agent.add(text)["outcome"] for text in (first, second)] == ["created", "created"]
    assert consolidate(agent, threshold=0.01)["merged"] == 0
    assert agent.listed() == [second, first]


@pytest.mark.parametrize(
    "difference",
    [
        {"kind": "decision"},
        {"expires_at": "2999-01-01"},
        {"thread": "diary"},
        {"tags": [f"t{number}" for number in range(32)]},
    ],
    ids=lambda difference: next(iter(difference)),
)
def test_the_same_words_in_another_setting_are_only_proposed(agent, difference):
    agent.add("We use tabs", id="a", tags=["style"])
    agent.add("We use tabs", id="b", **difference)
    assert consolidate(agent)["merged"] == 0
    assert [(each["type"], each["cards"]) for each in proposals(agent)] == [
        ("duplicate", ["b", "a"])
    ]


def test_a_diarys_days_messages_and_other_projects_are_left_alone(agent):
    for day in "01", "02":
        agent.add("Ran 5 km", thread="diary", occurred_at=f"2026-03-{day}")
        agent.add("Thanks", kind="message", id=f"m{day}")
    agent.add("Only here", project="ferry")
    agent.add("Only here")
    assert consolidate(agent)["merged"] == 0
    assert all("m01" not in each["cards"] for each in proposals(agent))
    assert agent.listed(project="ferry") == ["Only here"]


def test_a_card_edited_during_a_run_is_not_merged_and_its_twins_are_later(
    agent, twins, monkeypatch
):
    agent.add("We deploy on Tuesdays", id="newest")
    find_pairs = run.find_pairs

    def find_then_edit(*arguments, **options):
        findings = find_pairs(*arguments, **options)
        agent.edit({"id": "newest", "version": 1}, text="We deploy on Fridays")
        return findings

    monkeypatch.setattr(run, "find_pairs", find_then_edit)
    assert consolidate(agent)["merged"] == 0
    monkeypatch.setattr(run, "find_pairs", find_pairs)
    assert consolidate(agent)["merged"] == 1
    assert agent.listed() == ["We deploy on Fridays", "We deploy on Tuesdays."]


def test_a_run_changes_nothing_once_a_restore_has_replaced_its_cards(agent, twins, monkeypatch):
    find_pairs = run.find_pairs

    def find_then_restore(*arguments, **options):
        findings = find_pairs(*arguments, **options)
        Store.objects.update(epoch="restored")
        return findings

    monkeypatch.setattr(run, "find_pairs", find_then_restore)
    assert consolidate(agent)["merged"] == 0
    monkeypatch.setattr(run, "find_pairs", find_pairs)
    assert consolidate(agent)["merged"] == 1


def test_a_run_examines_only_what_is_new_unless_it_looks_closer(agent):
    agent.add("Invoices go out on the 3rd")
    agent.add("The office has a blue door")
    assert [consolidate(agent)["examined"] for _ in range(2)] == [2, 0]
    agent.add("invoices go out on the 3rd.")
    assert consolidate(agent).items() >= {"examined": 1, "merged": 1}.items()
    assert consolidate(agent, threshold=0.6)["examined"] == 2


def test_forgetting_reaches_merged_copies_but_not_corrected_cards(agent, twins):
    consolidate(agent)
    agent.add("We deploy on Mondays", id="wrong")
    agent.add("We deploy on Tuesdays", id="newest", supersedes=[{"id": "wrong", "version": 1}])
    consolidate(agent)
    agent.forget(read(agent, "newest"))
    for key in "old", "new":
        agent.refused(410, "GET", f"cards/{key}/")
    assert not Revision.objects.filter(text__contains="Tuesdays").exists()
    assert read(agent, "wrong")["text"] == "We deploy on Mondays"


def test_a_copy_that_was_brought_back_is_no_longer_erased_with_its_twin(agent, twins):
    consolidate(agent)
    old = agent.ok("POST", "cards/old/restore/")
    new = agent.edit(read(agent, "new"), supersedes=[{"id": "old", "version": old["version"]}])
    agent.forget(new)
    assert read(agent, "old")["state"] == "superseded"


def test_merges_survive_an_export(agent, twins):
    consolidate(agent)
    agent.ok("POST", "import/", agent.send("GET", "export/").getvalue(), project="ferry")
    agent.ok("DELETE", "cards/new/?expected_version=2", project="ferry")
    agent.refused(410, "GET", "cards/old/", project="ferry")


def test_an_old_export_brings_back_no_copy_of_a_forgotten_card(agent, twins):
    consolidate(agent)
    agent.add("We deploy on Tuesdays.", id="new", project="ferry")
    agent.ok("DELETE", "cards/new/?expected_version=1", project="ferry")
    export = agent.send("GET", "export/").getvalue()
    assert agent.ok("POST", "import/", export, project="ferry")["skipped"] == 2
