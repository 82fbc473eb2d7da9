import os
import threading

import pytest

from memory.embedding.runtime import loading

from .fake_hub import FakeHub

os.environ.update(loading.LIBRARY_SETTINGS)


@pytest.fixture(scope="session")
def tiny_source(tmp_path_factory):
    from .tiny_models import save_model

    return save_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def tiny_prepared(tiny_source, tmp_path_factory):
    from memory.embedding.compile.compiler import compile_model

    folder = tmp_path_factory.mktemp("prepared")
    compile_model(tiny_source, folder, print)
    return folder


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty cache of prepared models."""
    monkeypatch.setattr(loading, "user_cache_path", lambda name: tmp_path / "cache")
    return tmp_path / "cache" / "models"


@pytest.fixture
def hub(tiny_source, tmp_path, monkeypatch):
    """The only hub that child processes see, with no cache, token or proxy."""
    server = FakeHub(tiny_source)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in list(os.environ):
        if name.startswith("HF_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    yield server
    server.flowing.set()
    server.shutdown()
    server.server_close()
