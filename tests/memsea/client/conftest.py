"""Real clients and the real server in one process, joined by a network that can be made to fail."""

import itertools
from types import SimpleNamespace

import pytest
from django.test import Client

from accounts.provisioning import create_token
from memsea.client import configuration
from memsea.client.memory import Memory
from memsea.client.runtime import runtime
from memsea.client.transport.http import UNREACHABLE
from memsea.core.errors import Unavailable

URL = "http://localhost"


class Network:
    def __init__(self):
        self.down = set()  # tokens
        self.fates = []  # of the next requests: "lost request", "lost reply", or a status
        self.requests = []
        self._names = (f"agent{number}" for number in itertools.count())

    def exchange(self, config, request, seconds):
        method, target, body, headers = request
        if config.token in self.down:
            raise Unavailable("Cannot reach Memsea.", code=UNREACHABLE)
        self.requests.append(request)
        fate = self.fates.pop(0) if self.fates else None
        if isinstance(fate, int):
            return fate, b'{"error": {"code": "trouble", "message": "Trouble."}}'
        if fate != "lost request":
            response = Client().generic(method, target, body, headers=headers)
        if fate:
            raise Unavailable("No reply.")
        return response.status_code, response.content

    def client(self, agent=None, *, confirmed=True, **token_options):
        name = next(self._names)
        saved = configuration.read_saved() or {"url": URL, "client_tokens": {}}
        saved["client_tokens"][name] = create_token(agent=agent or name, **token_options)
        configuration.save(saved)
        memory = Memory(via="test", client=name)
        if confirmed:
            memory.status()
        return memory

    def cut(self, memory):
        self.down.add(memory.account.config.token)

    def mend(self):
        self.down.clear()
        self.fates.clear()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSEA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def network(agent, home):
    network = Network()
    runtime.open_transport = lambda config: SimpleNamespace(
        exchange=lambda *call: network.exchange(config, *call)
    )
    yield network
    runtime.reset()


@pytest.fixture
def memory(network):
    return network.client()
