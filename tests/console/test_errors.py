from unittest import mock

import pytest
from django.db import OperationalError, connection

from tests.console.conftest import KILN


def database_down(*_):
    raise OperationalError("gone")


@pytest.mark.parametrize("url", [KILN, "/admin/", "/nowhere/"])
def test_an_outage_is_a_page_in_the_readers_language(owner, url):
    owner.raise_request_exception = False
    with connection.execute_wrapper(database_down):
        page = owner.get(url, headers={"Accept-Language": "zh-CN", "Accept": "text/html"})
    assert page.status_code == 503
    assert "数据库暂时不可用" in page.text
    assert "default-src 'none'" in page["Content-Security-Policy"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="limits SQLite's file")
def test_a_full_disk_is_named(owner):
    owner.raise_request_exception = False
    connection.cursor().execute("PRAGMA max_page_count=1")  # it stays at the present size
    try:
        page = owner.post(f"{KILN}new/", {"text": "釉" * 8000, "kind": "fact"})
    finally:
        connection.connection.execute("PRAGMA max_page_count=4294967294")
    assert (page.status_code, "disk is full" in page.text) == (503, True)


def test_a_fault_is_a_page_for_people_and_json_for_agents(agent, owner):
    owner.raise_request_exception = agent.client.raise_request_exception = False
    with mock.patch("memory.queries.stats.open_proposals", side_effect=ValueError("Zanzibar")):
        page = owner.get(f"{KILN}manage/")
        error = agent.refused(500, "GET", "stats/", Accept="text/html, */*")
    assert (page.status_code, error["code"]) == (500, "server_error")
    assert 'id="refusal">The server failed' in page.text
    assert "Zanzibar" not in page.text
