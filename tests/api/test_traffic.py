import pytest

from api.traffic import note_request
from infra import traffic
from infra.runtime import runtime


@pytest.fixture(autouse=True)
def quiet(fresh_process, monkeypatch):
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
    method, route, size, busy, settings
):
    path = f"/api/v1/projects/kiln/{route}/"
    note_request({"REQUEST_METHOD": method, "PATH_INFO": path, "CONTENT_LENGTH": str(size)})
    assert traffic.is_busy() == busy
    runtime.reset()  # as another process sees it
    assert traffic.is_busy() == (busy and bool(settings.MEMSEA_REDIS_URL))
