import pytest

from tests.agents import texts
from tests.consolidating import consolidate, decide, proposals

MARCH, JUNE = "Standup is at 09:15", "Standup is at 10:45"


@pytest.fixture
def proposal(agent):
    agent.add(JUNE, id="june", occurred_at="2026-06-01T12:00Z")
    agent.add(MARCH, id="march", occurred_at="2026-03-01T12:00Z", tags=["team"], pinned=True)
    consolidate(agent)
    (only,) = proposals(agent)
    return only


def test_a_correction_is_offered_for_review(agent, proposal):
    assert (proposal["type"], proposal["cards"]) == ("conflict", ["june", "march"])
    assert agent.ok("GET", "stats/")["proposals"] == 1
    assert consolidate(agent, threshold=0.5)["proposed"] == 0


@pytest.mark.parametrize(
    ("decision", "left", "tags"),
    [
        ("merge", [JUNE], ["team"]),
        ("keep_newer", [JUNE], []),
        ("keep_older", [MARCH], ["team"]),
        ("keep_both", [JUNE, MARCH], []),
    ],
)
def test_each_decision_and_its_undoing(agent, proposal, decision, left, tags):
    for _ in range(2):
        decide(agent, proposal, decision, versions=proposal["versions"])
    cards = agent.ok("GET", "cards/")["results"]
    assert (texts(cards), cards[0]["tags"], cards[-1]["pinned"]) == (left, tags, True)
    assert proposals(agent) == []

    for key in "june", "march":
        agent.ok("POST", f"cards/{key}/restore/")
    june, march = agent.ok("GET", "cards/")["results"]
    assert (june["tags"], june["pinned"], march["pinned"]) == ([], False, True)
    assert consolidate(agent, threshold=0.5)["proposed"] == 0


def test_a_dismissed_pair_returns_only_when_a_card_says_something_else(agent, proposal):
    decide(agent, proposal, "keep_both")
    june = agent.edit({"id": "june", "version": 1}, tags=["daily"])
    assert consolidate(agent)["proposed"] == 0
    agent.edit(june, text="Standup is at 11:00")
    assert consolidate(agent)["proposed"] == 1


@pytest.mark.parametrize(
    "change",
    [
        lambda agent: agent.edit({"id": "june", "version": 1}, text="Lunch is at noon"),
        lambda agent: agent.edit({"id": "june", "version": 1}, occurred_at="2020-01-01"),
        lambda agent: agent.edit({"id": "june", "version": 1}, pinned=True),
        lambda agent: agent.ok("POST", "cards/june/archive/"),
        lambda agent: agent.forget({"id": "june", "version": 1}),
    ],
    ids=["text", "date", "pin", "archive", "forget"],
)
def test_a_proposal_whose_card_has_changed_cannot_be_applied(agent, proposal, change):
    change(agent)
    body = {"decision": "keep_newer", "versions": proposal["versions"]}
    refusal = agent.refused(409, "POST", f"proposals/{proposal['id']}/", body)
    assert refusal["code"] == "proposal_outdated"
    assert MARCH in agent.listed()


def test_a_decided_pair_is_not_decided_another_way(agent, proposal):
    decide(agent, proposal, "keep_newer")
    agent.refused(409, "POST", f"proposals/{proposal['id']}/", {"decision": "keep_older"})
    assert agent.listed() == [JUNE]


def test_proposals_and_jobs_belong_to_their_project(agent, proposal):
    agent.add("Elsewhere", project="ferry")
    body = {"decision": "merge"}
    agent.refused(404, "POST", f"proposals/{proposal['id']}/", body, project="ferry")
    agent.refused(404, "GET", f"jobs/{consolidate(agent)['id']}/", project="ferry")
    assert proposals(agent, project="ferry") == []


def test_proposals_come_best_first_in_pages(agent, proposal):
    for text in "周五可以发布", "周五不可以发布", "The cache holds 40 GB", "The cache holds 90 GB":
        agent.add(text)
    consolidate(agent)
    seen, route = [], "proposals/?limit=1"
    while route:
        page = agent.ok("GET", route)
        seen, route = seen + page["results"], page["next"]
    assert (len(seen), seen) == (3, sorted(proposals(agent), key=lambda each: -each["score"]))
    agent.refused(400, "GET", "proposals/?cursor=nan_1")


def test_search_marks_an_open_conflict_newer_first(agent, proposal):
    june, march = agent.ok("POST", "search/", {"query": "standup at 09:15"})["results"]
    assert (june["text"], march["text"]) == (JUNE, MARCH)
    assert june["score"] > march["score"]
    assert march["disagrees_with"] == [
        {"id": "june", "occurred_at": "2026-06-01T12:00:00Z", "is_newer": True}
    ]
    decide(agent, proposal, "keep_both")
    hits = agent.ok("POST", "search/", {"query": "standup at 09:15"})["results"]
    assert (texts(hits), "disagrees_with" in hits[0]) == ([MARCH, JUNE], False)


def test_the_block_brings_the_newer_card_along_with_both_dates(agent, proposal):
    agent.edit({"id": "march", "version": 1}, pinned=False)
    reply = agent.context(prompt="09:15", standing_chars=0, min_score=0)
    assert reply["text"].splitlines()[-3:-1] == [
        f"- [2026-06-01 codex #june; disagrees with the older #march of 2026-03-01] {JUNE}",
        f"- [2026-03-01 codex #march; disagrees with the newer #june of 2026-06-01] {MARCH}",
    ]


def test_a_fact_that_moved_on_is_shown_with_dates_until_it_is_superseded(agent, model):
    old = agent.add("Queue runs on RabbitMQ", occurred_at="2026-03-01")
    new = agent.add("Queue moved to NATS", occurred_at="2026-06-01")
    consolidate(agent)
    hits = agent.ok("POST", "search/", {"query": "What does the queue run on?"})["results"]
    assert [(hit["id"], hit["disagrees_with"][0]["id"]) for hit in hits] == [
        (new["id"], old["id"]),
        (old["id"], new["id"]),
    ]
    agent.edit(new, supersedes=[{"id": old["id"], "version": 1}])
    assert agent.found("What does the queue run on?") == [new["text"]]
    assert proposals(agent) == []


def test_near_identical_cards_do_not_fill_the_budget(agent):
    agent.add("Deploys need a green build first")
    for number in range(12):
        agent.add("deploys go out on Tuesdays" + "." * (number % 2), id=f"c{number}")
    for reply in agent.context(prompt="deploys", min_score=0), agent.context():
        assert len(texts(reply["relevant"] + reply["standing"])) == 2


def add_values(agent, count):
    for day in range(1, count + 1):
        agent.add(f"The timeout is {day}0 seconds", id=f"v{day}", occurred_at=f"2026-03-{day:02}")


@pytest.mark.parametrize("count", [4, 6])
def test_the_latest_value_of_a_fact_is_set_against_each_earlier_one(agent, count):
    add_values(agent, count)
    consolidate(agent)
    assert sorted(each["cards"] for each in proposals(agent)) == [
        [f"v{count}", f"v{day}"] for day in range(1, count)
    ]


def test_reviewing_a_long_series_ends_with_its_latest_value(agent):
    add_values(agent, 12)
    while consolidate(agent)["proposed"]:
        while waiting := proposals(agent):
            decide(agent, waiting[0], "keep_newer")
    assert agent.listed() == ["The timeout is 120 seconds"]


def test_a_conflict_passes_to_a_twin_when_the_card_that_held_it_goes(agent):
    agent.add(MARCH, id="twin", kind="decision")
    agent.add(MARCH, id="march")
    agent.add(JUNE, id="june")
    consolidate(agent)
    agent.ok("POST", "cards/march/archive/")
    assert consolidate(agent)["pairs"][0]["cards"] == ["june", "twin"]


def test_a_dismissed_pair_does_not_return_when_a_card_is_only_said_again(agent, proposal):
    decide(agent, proposal, "keep_both")
    for key in "again", "once-more":
        agent.add(f"{MARCH}.", id=key)
        assert [consolidate(agent)["merged"] for _ in range(2)] == [1, 0]
        assert proposals(agent) == []


def test_a_fact_that_changed_back_is_shown_with_its_latest_date(agent):
    for key, text, month in ("a", MARCH, 3), ("b", JUNE, 6), ("c", f"Note: {MARCH}", 9):
        agent.add(text, id=key, occurred_at=f"2026-0{month}-01")
    reply = agent.context(prompt=MARCH, standing_chars=0, min_score=0)
    assert [card["id"] for card in reply["relevant"]] == ["c", "b"]


def test_the_newer_card_goes_before_an_older_pin(agent, proposal):
    assert texts(agent.context()["standing"]) == [JUNE, MARCH]


def test_a_crowd_of_repeats_leaves_room_for_other_cards(agent):
    other = agent.add("Deploys need a green build first, and a second pair of eyes")
    cards = [{"id": f"c{number}", "text": "Deploys go out"} for number in range(70)]
    agent.ok("POST", "bulk/", {"cards": cards})
    relevant = agent.context(prompt="deploys", min_score=0)["relevant"]
    for shown in relevant, agent.context()["standing"]:
        assert texts(shown) == ["Deploys go out", other["text"]]


def test_a_pin_is_not_repeated_by_another_pin_or_a_recent_card(agent):
    for title, text, pinned in [
        ("Tests", "Run `make test` first", True),
        ("tests", "run `make test` first.", True),
        ("Tests", "Note: run `make test` first", False),
        ("Releases", "Run `make test` first", False),
    ]:
        agent.add(text, title=title, pinned=pinned)
    reply = agent.context()
    assert [card["title"] for card in reply["standing"]] == ["tests", "Releases"]
    assert reply["pinned_overflow"] == []


def test_a_short_fact_under_a_heading_meets_its_untitled_correction(agent):
    agent.add(MARCH, id="note", title="Ops")
    agent.add("Lunch is at 12:30", title="Ops")
    agent.add(JUNE, id="new")
    assert [card["id"] for card in agent.ok("GET", "cards/new/related/")["results"]] == ["note"]
    consolidate(agent)
    found = [(each["type"], each["cards"]) for each in proposals(agent)]
    assert found == [("conflict", ["new", "note"])]
