import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from accounts.access import Actor
from accounts.throttling import rate_limit
from infra import counters
from infra.runtime import runtime
from memsea.core.errors import RateLimited
from tests.agents import Agent
from tests.services import own_redis_url

ACTOR = Actor(key="agent:0", name="codex", namespace_id=0, member_id=0, can_write=True)


def is_allowed(_=None):
    try:
        rate_limit.count_request(ACTOR)
    except RateLimited:
        return False
    return True


def test_the_limit_is_per_agent_and_says_when_to_return(agent, teammate, settings):
    settings.MEMSEA_RATE_LIMIT = 2
    agent.listed()
    Agent("codex").listed()
    response = agent.send("GET", "cards/")
    assert (response.status_code, response.json()["error"]["code"]) == (429, "rate_limited")
    assert 1 <= int(response["Retry-After"]) <= 60
    assert teammate.listed() == []


@pytest.mark.parametrize("where", ["process", "redis", "redis that is down"])
def test_concurrent_requests_get_exactly_the_limit(fresh_process, settings, where):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        if where == "redis":
            settings.MEMSEA_REDIS_URL = own_redis_url()
            Redis.from_url(settings.MEMSEA_REDIS_URL).flushdb()
        else:
            down = f"redis://127.0.0.1:{unanswered.getsockname()[1]}"
            settings.MEMSEA_REDIS_URL = "" if where == "process" else down
        settings.MEMSEA_RATE_LIMIT = 50
        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(is_allowed, range(200))) == 50
    assert bool(runtime[counters.InMemoryCounters]) == (where != "redis")


def test_a_new_window_starts_afresh_and_zero_means_no_limit(fresh_process, settings, monkeypatch):
    settings.MEMSEA_REDIS_URL, settings.MEMSEA_RATE_LIMIT = "", 1
    assert [is_allowed(), is_allowed()] == [True, False]
    later = counters.time.monotonic() + rate_limit.WINDOW_SECONDS
    monkeypatch.setattr(counters.time, "monotonic", lambda: later)
    assert [is_allowed(), is_allowed()] == [True, False]
    settings.MEMSEA_RATE_LIMIT = 0
    assert is_allowed()
