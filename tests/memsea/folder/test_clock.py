import time
from datetime import datetime
from types import SimpleNamespace

import pytest

from memsea.client.sync import sender
from memsea.folder.project import upload, writes
from memsea.folder.sync import push


@pytest.mark.parametrize("many_to_create", [0, 500])
@pytest.mark.parametrize("seconds_fast", [20, 400 * 86_400])
def test_an_undated_file_gets_a_sane_time(agent, folder, monkeypatch, seconds_fast, many_to_create):
    clock = SimpleNamespace(time=lambda: time.time() + seconds_fast, monotonic=time.monotonic)
    for module in push, sender, upload:
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(writes, "MANY_TO_CREATE", many_to_create)
    folder.sync()
    folder.save("port.md", "It listens on 8080")
    folder.sync()
    (card,) = agent.ok("GET", "cards/")["results"]
    assert abs(datetime.fromisoformat(card["occurred_at"]).timestamp() - time.time()) < 60
    assert (folder.read("port.md") == "It listens on 8080") == (seconds_fast == 20)
