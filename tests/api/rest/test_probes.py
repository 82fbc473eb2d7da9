import threading

import pytest
from django.db import OperationalError
from prometheus_client.parser import text_string_to_metric_families

from infra.db import watchdog
from memory import task_runner

SCRAPER = {"Authorization": "Bearer scraper", "Host": "10.0.0.7:8765"}


@pytest.fixture
def scrape(settings, client):
    settings.MEMSEA_METRICS_TOKEN = "scraper"
    settings.MIDDLEWARE = ["config.server.metrics.measure_requests", *settings.MIDDLEWARE]

    def scrape():
        families = text_string_to_metric_families(client.get("/metrics", headers=SCRAPER).text)
        samples = (sample for family in families for sample in family.samples)
        return {(each.name, *sorted(each.labels.values())): each.value for each in samples}

    return scrape


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
@pytest.mark.parametrize("host", ["10.0.0.7:8765", "memsea_web_1"])
def test_probes_answer_any_name_and_are_never_redirected(client, settings, path, host):
    settings.SECURE_SSL_REDIRECT = True
    assert client.get(path, headers={"Host": host, "X-Forwarded-Proto": "http"}).status_code == 200


@pytest.mark.parametrize(("module", "name"), [(task_runner, "stopping"), (watchdog, "_is_down")])
def test_a_process_can_be_alive_but_not_ready(client, monkeypatch, module, name):
    monkeypatch.setattr(module, name, threading.Event())
    getattr(module, name).set()
    assert [client.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


@pytest.mark.parametrize("configured", ["", "scraper"])
def test_metrics_take_only_their_own_token(client, agent, settings, configured):
    settings.MEMSEA_METRICS_TOKEN = configured
    for header in "", "Bearer ", "Bearer wrong", "Bearer é":
        assert client.get("/metrics", headers={"Authorization": header}).status_code == 401
    agent.refused(401, "GET", "/metrics")


def test_requests_are_counted_by_pattern(scrape, client, agent):
    route = "/api/v1/projects/<str:project>/cards/<str:id>/"
    before = scrape()
    for name in "walrus", "narwhal":
        client.get(f"/api/v1/projects/{name}/cards/{name}/?q={name}")
        client.generic(name.upper(), f"/{name}/")
    after = scrape()
    for key in [
        ("memsea_requests_total", route, "401", "GET"),
        ("memsea_requests_total", "404", "other", "other"),
        ("memsea_request_duration_seconds_count", route, "GET"),
    ]:
        assert after[key] - before.get(key, 0) == 2
    assert "walrus" not in str(after).lower()


def test_pending_work_and_memory_are_reported(scrape, agent, model):
    agent.add("The kiln fires on Tuesdays")
    agent.ok("POST", "search/", {"query": "kiln"})
    agent.send("POST", "consolidate/", {})
    found = scrape()
    assert found["memsea_embedding_backlog",] == found["memsea_jobs", "queued"] == 1
    assert found["memsea_model_state", "ready"] == found["memsea_database_up",] == 1
    assert found["memsea_index_bytes",] > 0


def test_metrics_outlive_the_database(scrape, fresh_process, monkeypatch):
    def fail(_):
        raise OperationalError

    monkeypatch.setattr("config.server.metrics._pending_work", fail)
    assert scrape()["memsea_database_up",] == 0
