"""Real clients and the real server in one process, joined by a network that can be made to fail."""

import itertools
from types import SimpleNamespace

import pytest
from django.test import Client

from accounts.provisioning import create_token
from memsea.client import configuration
from memsea.client.memory import Memory
from memsea.client.transport import server as http
from memsea.core.errors import Unavailable

URL = "http://localhost"


class Network:
    def __init__(self):
        self.down = set()  # tokens
        self.fates = []  # of the next requests: "lost request", "lost reply", or a status
        self.requests = []
        self._names = (f"agent{number}" for number in itertools.count())

    def exchange(self, server, request, seconds):
        method, target, body, headers = request
        if server.connection.token in self.down:
            raise Unavailable("Cannot reach Memsea.", code=http.UNREACHABLE)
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
        self.down.add(memory.account.connection.token)

    def mend(self):
        self.down.clear()
        self.fates.clear()


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMSEA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def network(agent, home, monkeypatch):
    def inline_thread(target, daemon):
        """The test's transaction is visible only on its own thread."""
        return SimpleNamespace(start=target, join=lambda seconds: None)

    network = Network()
    monkeypatch.setattr(http.Server, "_exchange", lambda *call: network.exchange(*call))
    threads = SimpleNamespace(Thread=inline_thread, Lock=http.threading.Lock)
    monkeypatch.setattr(http, "threading", threads)
    return network


@pytest.fixture
def memory(network):
    return network.client()
