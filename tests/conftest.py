import gc

import pytest
from django.conf import settings
from redis import Redis

from infra import counters, shared_state
from memory.context import sessions, usage
from memory.embedding import semantic
from memory.embedding.encoder import ModelUnavailable
from tests.agents import Agent
from tests.services import missing


@pytest.fixture
def fresh_process(monkeypatch):
    """Forgets what a server keeps between requests. Search is by keyword unless `model` is used."""
    monkeypatch.setattr(semantic, "_status", semantic.Status("off", "Search is by keyword only."))
    monkeypatch.setattr(counters, "_windows", {})
    monkeypatch.setattr(shared_state, "_rest_until", 0.0)
    sessions._local.clear()
    usage._unsaved.clear()
    if settings.MEMSEA_REDIS_URL:
        Redis.from_url(settings.MEMSEA_REDIS_URL).flushdb()


@pytest.fixture
def agent(db, fresh_process):
    return Agent("codex")


@pytest.fixture
def teammate(agent):
    return Agent("gemini", username="second")


@pytest.fixture
def outsider(agent):
    return Agent("codex", namespace="elsewhere", username="third")


@pytest.fixture(scope="session")
def default_model():
    try:
        semantic.load()
    except ModelUnavailable as error:
        missing(f"needs the default model: {error}")
    return semantic.status().model


@pytest.fixture
def model(default_model, fresh_process, monkeypatch):
    monkeypatch.setattr(semantic, "_status", semantic.Status("ready", model=default_model))
    return default_model


@pytest.fixture(autouse=True)
def collecting_garbage():
    """A command that is run in this process may switch that off."""
    yield
    gc.unfreeze()
    gc.enable()
