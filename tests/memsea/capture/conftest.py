import json

import pytest

from memsea.client import configuration
from tests.memsea.client.conftest import network
from tests.memsea.setup.conftest import home, memsea

__all__ = ["home", "memsea", "network"]


@pytest.fixture
def memory(network):
    """Its token is the one that commands use."""
    memory = network.client()
    configuration.save(configuration.read_saved() | {"token": memory.account.config.token})
    return memory


@pytest.fixture
def capture(memsea):
    def run(*arguments, ok=True):
        return json.loads(memsea("capture", "--json", *map(str, arguments), ok=ok))

    return run


@pytest.fixture
def chat(home):
    return home / ".claude/projects/-work-kiln/s1.jsonl"
