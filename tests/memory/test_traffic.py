import math

import pytest

from memory import traffic


@pytest.fixture(autouse=True)
def quiet(fresh_process, monkeypatch):
    monkeypatch.setattr(traffic, "_noted_at", -math.inf)
    monkeypatch.setattr(traffic, "BUSY_SECONDS", 60)


@pytest.mark.parametrize(("method", "busy"), [("POST", True), ("PATCH", True), ("GET", False)])
def test_searches_and_writes_count_but_polling_does_not(method, busy, settings, monkeypatch):
    traffic.note_request({"REQUEST_METHOD": method})
    assert traffic.is_busy() == busy
    monkeypatch.setattr(traffic, "_noted_at", -math.inf)  # as another process sees it
    assert traffic.is_busy() == (busy and bool(settings.MEMSEA_REDIS_URL))
