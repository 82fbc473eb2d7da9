import io
import logging
import threading

import pytest
from celery import shared_task
from django.db import OperationalError, connection

from config import logs

PRIVATE = "zebra" + "crossing"  # in two parts, since tracebacks quote source lines


@pytest.fixture
def log():
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(logs.RedactingFormatter())
    handler.addFilter(logs.RepeatFilter())
    logging.root.addHandler(handler)
    yield handler.stream.getvalue
    logging.root.removeHandler(handler)
    assert PRIVATE not in handler.stream.getvalue()


def fail(*_, **__):
    try:
        {}[PRIVATE]
    except KeyError as error:
        raise ValueError(PRIVATE) from error


def test_a_failed_request_is_logged_by_route_type_and_place(log, db, client, monkeypatch):
    monkeypatch.setattr("accounts.links.login_links.redeem", fail)
    client.raise_request_exception = False
    assert client.get(f"/login/{PRIVATE}/?q={PRIVATE}").status_code == 500
    for expected in "failed: /login/<slug:secret>/", "KeyError", "ValueError", "in fail":
        assert expected in log()


def test_a_database_error_does_not_quote_the_row(log, agent, monkeypatch):
    def query(*_):
        connection.cursor().execute(f"SELECT {PRIVATE} FROM memory_card")

    monkeypatch.setattr("memory.services.card_rows.insert_related", query)
    agent.refused(503, "POST", "cards/", {"text": PRIVATE})
    assert ("1054" if connection.vendor == "mysql" else "SQLITE_ERROR") in log()


def test_a_failed_celery_task_is_logged_without_its_message(log):
    shared_task(fail).apply()
    assert "raised unexpected" in log() and "ValueError" in log()


def test_a_threads_failure_is_logged_without_its_message(log, monkeypatch):
    for hook in "sys.excepthook", "threading.excepthook", "logging.raiseExceptions":
        monkeypatch.setattr(hook, None)
    logs.log_uncaught_exceptions()
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
    assert "ValueError" in log()


def test_other_libraries_are_not_quoted(log):
    logging.getLogger("mcp.shared").warning(f"Failed to validate {PRIVATE}")
    assert "mcp.shared reported a problem" in log()


def test_addresses_lose_their_passwords(log):
    logging.getLogger("celery").error("Cannot connect to %s", f"redis://:{PRIVATE}@cache/0")
    assert "@cache/0" in log()


def test_an_outage_is_explained_once(log):
    for _ in range(100):
        logging.getLogger("api").error("Down: %s", OperationalError(2002, "Can't connect"))
    assert log().count("2002 Can't connect") == 1
