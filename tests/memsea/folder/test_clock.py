import time
from datetime import datetime

import pytest

from memsea.client.runtime import runtime
from memsea.folder.project import writes


@pytest.mark.parametrize("many_to_create", [0, 500])
@pytest.mark.parametrize("seconds_fast", [20, 400 * 86_400])
def test_an_undated_file_gets_a_sane_time(agent, folder, monkeypatch, seconds_fast, many_to_create):
    runtime.now = lambda: time.time() + seconds_fast
    monkeypatch.setattr(writes, "MANY_TO_CREATE", many_to_create)
    folder.sync()
    folder.save("port.md", "It listens on 8080")
    folder.sync()
    (card,) = agent.ok("GET", "cards/")["results"]
    assert abs(datetime.fromisoformat(card["occurred_at"]).timestamp() - time.time()) < 60
    assert (folder.read("port.md") == "It listens on 8080") == (seconds_fast == 20)
