import pytest

from infra.runtime import runtime
from memory import tasks
from memory.embedding import semantic
from memory.models import Store
from memory.search import service
from memory.search.index import registry


@pytest.mark.parametrize("query", ["备份", "订单库", "rsync", "库"])
def test_chinese_needs_no_dictionary_or_model(agent, query):
    agent.add("每晚用rsync备份订单库")
    agent.add("周五不可以发布")
    assert agent.found(query) == ["每晚用rsync备份订单库"]


def test_title_text_and_tags_are_searched_by_stem(agent):
    agent.add("one", title="Deploying")
    agent.add("two", tags=["deploys"])
    agent.add("three deployed")
    agent.add("four")
    assert sorted(agent.found("deploy")) == ["one", "three deployed", "two"]


@pytest.mark.parametrize("query", ["c++", "can't", "v3.9-rc", "owner:ops", '"half', "NOT"])
def test_search_syntax_is_plain_text(agent, query):
    wanted = f"We said {query} there"
    for text in wanted, "We said c there", "We said v3.9 there", "The owner is away":
        agent.add(text)
    assert agent.found(query)[0] == wanted


@pytest.mark.parametrize("query", ["*", "%", "\\", "()", " "])
def test_punctuation_alone_finds_nothing(agent, query):
    agent.add("anything")
    assert agent.found(query) == []


def test_search_follows_every_write(agent):
    card = agent.add("Queue runs on RabbitMQ")
    assert agent.found("rabbitmq") == ["Queue runs on RabbitMQ"]
    card = agent.edit(card, text="Queue runs on NATS")
    assert (agent.found("rabbitmq"), agent.found("nats")) == ([], ["Queue runs on NATS"])
    agent.forget(card)
    assert agent.found("queue") == []


def test_filters_apply_before_the_cut(agent):
    noise = [{"text": f"backup backup {number}"} for number in range(300)]
    wanted = {"text": "A long note that mentions backup just once, in passing", "tags": ["rare"]}
    agent.ok("POST", "bulk/", {"cards": [wanted, *noise]})
    assert agent.found("backup", tags=["rare"], limit=1) == [wanted["text"]]


def test_of_two_equal_cards_the_newer_is_first(agent):
    agent.add("Standup is at 10:45", occurred_at="2026-06-01")
    agent.add("Standup is at 09:15", occurred_at="2026-03-01")
    assert agent.found("standup") == ["Standup is at 10:45", "Standup is at 09:15"]


def test_the_half_life_is_the_projects(agent):
    agent.add("Standup is at 09:15", occurred_at="2024-03-01")

    def score(half_life_days):
        agent.ok("PATCH", "settings/", {"half_life_days": half_life_days})
        return agent.ok("POST", "search/", {"query": "standup"})["results"][0]["score"]

    assert score(1) < score(10_000) < score(0)


def test_also_merges_projects_by_score_and_statistics_stay_apart(agent):
    agent.add("Tabs are used in Makefiles and nowhere else in this repository")
    agent.add("I prefer tabs", project="personal")
    request = {"query": "prefer tabs", "also": ["personal", "kiln", "unwritten"], "explain": True}
    hits = agent.ok("POST", "search/", request)["results"]
    assert [hit["project"] for hit in hits] == ["personal", "kiln"]
    assert 1 >= hits[0]["score"] > hits[1]["score"] > 0 and hits[0]["explain"]
    agent.ok(
        "POST", "bulk/", {"cards": [{"text": f"tabs {n}"} for n in range(50)]}, project="ferry"
    )
    assert agent.ok("POST", "search/", request)["results"] == hits


def test_keyword_mode_says_so(agent):
    reply = agent.ok("POST", "search/", {"query": "x"})
    assert (reply["mode"], reply["notice"]) == ("keyword", "Search is by keyword only.")


def test_an_english_question_finds_a_chinese_card(agent, teammate, model):
    for text in "每晚用rsync备份订单库", "团队周五不发布新版本", "The office has two printers":
        agent.add(text)
    tasks.embed_pending()
    reply = teammate.ok("POST", "search/", {"query": "How is the orders database backed up?"})
    assert (reply["mode"], reply["results"][0]["text"]) == ("hybrid", "每晚用rsync备份订单库")


def test_indexes_load_in_pages_and_stay_within_their_budget(agent, settings, monkeypatch):
    monkeypatch.setattr(registry, "PAGE_ROWS", 50)
    settings.MEMSEA_INDEX_MEMORY_MB = 0
    cards = [{"text": f"fact n{number}"} for number in range(137)]
    for project in "kiln", "ferry":
        agent.ok("POST", "bulk/", {"cards": cards}, project=project)
    for project in "kiln", "ferry", "kiln":
        for number in 136, 50, 49, 0:
            assert agent.found(f"n{number}", project=project)[0] == f"fact n{number}"
        assert list(runtime[registry.LoadedIndexes]) == [
            Store.objects.get(project__name=project).pk
        ]


def test_the_keyword_index_stays_when_the_model_arrives(agent, model, monkeypatch):
    agent.add("每晚用rsync备份订单库")
    tasks.embed_pending()
    semantic.set_status(semantic.Status("loading"))
    assert agent.found("备份")
    semantic.set_status(semantic.Status("ready", model=model))
    monkeypatch.setattr(registry.ProjectIndex, "put", pytest.fail)
    assert agent.found("How is the orders database backed up?")


@pytest.mark.parametrize(
    ("megabytes", "loaded"), [(0, []), (10, ["kiln"]), (17, ["kiln", "ferry"])], ids=str
)
def test_a_start_loads_the_latest_projects_that_fit(
    agent, settings, monkeypatch, megabytes, loaded
):
    monkeypatch.setattr(registry, "QUICK_ROWS", 1)
    monkeypatch.setattr(registry, "BYTES_PER_CARD", 2**19)
    settings.MEMSEA_INDEX_MEMORY_MB = megabytes
    for number, project in enumerate(["kiln", "ferry", "ferry", "kiln", "small"]):
        agent.ok("POST", "cards/", {"text": f"fact n{number}"}, project=project)
    registry.load_recent(None)
    assert [
        Store.objects.get(pk=pk).project.name for pk in runtime[registry.LoadedIndexes]
    ] == loaded


def test_a_card_forgotten_during_a_search_is_left_out(agent, monkeypatch):
    card, rank = agent.add("Door code"), service.rank
    monkeypatch.setattr(service, "rank", lambda *a, **k: (rank(*a, **k), agent.forget(card))[0])
    assert agent.found("door") == []
