import pytest
from django.conf import settings
from redis import Redis

from infra.runtime import runtime
from memory.embedding import semantic
from memory.embedding.encoder import ModelUnavailable
from tests.agents import Agent
from tests.services import missing


@pytest.fixture
def fresh_process():
    """Forgets what a server keeps between requests. Search is by keyword unless `model` is used."""
    runtime.reset()
    semantic.set_status(semantic.Status("off", "Search is by keyword only."))
    if settings.MEMSEA_REDIS_URL:
        Redis.from_url(settings.MEMSEA_REDIS_URL).flushdb()
    yield
    runtime.reset()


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
def model(default_model, fresh_process):
    semantic.set_status(semantic.Status("ready", model=default_model))
    return default_model
