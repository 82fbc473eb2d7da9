from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.utils import timezone

from memory import tasks
from memory.consolidation import jobs, run, schedule
from memory.embedding import backlog, semantic
from memory.models import Job, Store
from tests.consolidating import consolidate


def start(agent):
    return agent.send("POST", "consolidate/").json()["job"]


@pytest.mark.parametrize(
    "asked", [{"threshold": 0}, {"threshold": 90}, {"threshold": "high"}, {"dryrun": True}]
)
def test_bad_options_are_refused(agent, asked):
    agent.refused(400, "POST", "consolidate/", asked)


def test_asking_twice_queues_one_job(agent):
    assert start(agent) == start(agent)
    assert agent.ok("GET", start(agent))["state"] == "queued"


def test_expired_cards_are_archived_and_can_come_back(agent):
    agent.add("The freeze is on", id="past", expires_at="2020-01-01")
    agent.add("The office is shut", expires_at="2999-01-01")
    assert [consolidate(agent, dry_run=dry)["expired"] for dry in (True, False, False)] == [1, 1, 0]
    assert agent.listed("state=archived") == ["The freeze is on"]
    agent.ok("POST", "cards/past/restore/")
    assert len(agent.listed()) == 2


def test_a_job_whose_process_died_runs_again_but_not_for_ever(agent):
    path, long_ago = start(agent), timezone.now() - timedelta(minutes=2)
    for attempts, updated_at, ends_as in [
        (1, timezone.now(), "running"),
        (1, long_ago, "done"),
        (jobs.MAX_ATTEMPTS, long_ago, "failed"),
    ]:
        Job.objects.update(status="running", attempts=attempts, updated_at=updated_at)
        tasks.consolidate()
        assert agent.ok("GET", path)["state"] == ends_as


def test_a_failure_reaches_the_caller_without_the_cards_words(agent, monkeypatch, caplog):
    card = agent.add("The vault is under the stairs")

    def fail(*arguments, **options):
        raise ValueError(card["text"])

    monkeypatch.setattr(run, "find_pairs", fail)
    path = start(agent)
    tasks.consolidate()
    job = agent.ok("GET", path)
    assert (job["state"], job["error"]) == ("failed", "It failed with ValueError.")
    assert "ValueError" in caplog.text
    assert "stairs" not in caplog.text


def test_the_night_is_in_the_servers_zone(settings):
    settings.TIME_ZONE = "Asia/Shanghai"
    three = datetime(2026, 5, 3, 19, tzinfo=UTC)
    assert schedule.last_night(three + timedelta(hours=23)) == three
    assert schedule.last_night(three - timedelta(seconds=1)) == three - timedelta(days=1)


def test_missed_nights_are_made_up_once_and_old_jobs_are_pruned(agent):
    agent.add("We use tabs", id="a")
    old = consolidate(agent)
    agent.add("We use tabs", id="b")
    schedule.queue_nightly_runs()
    assert not jobs.waiting().exists()

    last_month = timezone.now() - timedelta(days=31)
    Store.objects.update(nightly_run_at=last_month)
    Job.objects.update(updated_at=last_month)
    for _ in range(2):
        schedule.queue_nightly_runs()
    assert jobs.waiting().count() == 1
    tasks.consolidate()
    assert agent.listed() == ["We use tabs"]
    agent.refused(404, "GET", f"jobs/{old['id']}/")


def test_a_missed_night_waits_for_the_model_to_load(agent):
    agent.add("We use tabs")
    Store.objects.update(nightly_run_at=timezone.now() - timedelta(days=2))
    for state, queued in ("loading", 0), ("failed", 1):
        semantic.set_status(semantic.Status(state))
        schedule.queue_nightly_runs()
        assert jobs.waiting().count() == queued


def test_vectors_that_a_run_could_not_use_are_left_for_a_later_one(agent, model):
    agent.add("We use tabs")
    backlog.embed_one_round(model.encoder, 0)
    semantic.set_status(semantic.Status("loading"))
    assert [consolidate(agent)["examined"] for _ in range(2)] == [1, 0]
    semantic.set_status(semantic.Status("ready", model=model))
    assert [consolidate(agent)["examined"] for _ in range(2)] == [1, 0]


def test_a_card_can_be_saved_at_every_pause_of_a_slow_run(agent, monkeypatch):
    def save():
        assert len(connection.atomic_blocks) == tests_own, "the run holds the write lock"
        saved.append(agent.add(f"Invoice {len(saved)} went out")["text"])

    monkeypatch.setattr(run, "CARDS_PER_TRANSACTION", 2)
    twins = [{"id": f"c{number}", "text": "The kiln is hot"} for number in range(9)]
    agent.ok("POST", "bulk/", {"cards": twins})
    start(agent)
    saved, tests_own = [], len(connection.atomic_blocks)
    assert run.Run(Job.objects.get(), save).execute().merged == 8
    assert len(saved) >= 4 and agent.listed("limit=200") == [*saved[::-1], "The kiln is hot"]
