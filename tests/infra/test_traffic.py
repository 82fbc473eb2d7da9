import math

import pytest

from infra import traffic


@pytest.fixture(autouse=True)
def quiet(fresh_process, monkeypatch):
    monkeypatch.setattr(traffic, "_noted_at", -math.inf)
    monkeypatch.setattr(traffic, "BUSY_SECONDS", 60)


@pytest.mark.parametrize(
    ("method", "route", "size", "busy"),
    [
        ("POST", "search", 90_000, True),
        ("PATCH", "cards/a", 50, True),
        ("POST", "bulk", 300, True),
        ("POST", "bulk", 90_000, False),
        ("POST", "import", 90_000, False),
        ("GET", "stats", "", False),
    ],
)
def test_searches_and_writes_count_but_loads_and_polling_do_not(
    method, route, size, busy, settings, monkeypatch
):
    path = f"/api/v1/projects/kiln/{route}/"
    traffic.note_request({"REQUEST_METHOD": method, "PATH_INFO": path, "CONTENT_LENGTH": str(size)})
    assert traffic.is_busy() == busy
    monkeypatch.setattr(traffic, "_noted_at", -math.inf)  # as another process sees it
    assert traffic.is_busy() == (busy and bool(settings.MEMSEA_REDIS_URL))
