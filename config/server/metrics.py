"""This process's Prometheus metrics. No label holds anything that a caller chose."""

import functools
import time
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPMethod
from typing import get_args

from django.db.models import Count
from django.http import HttpRequest, HttpResponseBase
from prometheus_client import REGISTRY, Counter, Histogram, disable_created_metrics
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from console.middleware import Handler
from infra.db import watchdog
from infra.shared_state import with_redis
from memory.embedding import backlog, semantic
from memory.models import Job
from memory.search.index import registry

_METHODS = frozenset(HTTPMethod)

disable_created_metrics()
_requests = Counter("memsea_requests", "Requests answered.", ["route", "method", "status"])
_durations = Histogram(
    "memsea_request_duration_seconds",
    "Time from a thread taking a request to the start of its reply.",
    ["route", "method"],
    buckets=[0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10],
)


def measure_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        began = time.perf_counter()
        response = get_response(request)
        count, duration = _series(
            f"/{request.resolver_match.route}" if request.resolver_match else "other",
            request.method if request.method in _METHODS else "other",
            response.status_code,
        )
        count.inc()
        duration.observe(time.perf_counter() - began)
        return response

    return middleware


@functools.cache
def _series(route: str, method: str, status: int) -> tuple[Counter, Histogram]:
    return _requests.labels(route, method, status), _durations.labels(route, method)


class _StateCollector(Collector):
    """Reads the state of the model, indexes, Redis and database at each scrape."""

    def describe(self) -> list[Metric]:
        return []  # or registering would query the database

    def collect(self) -> Iterator[Metric]:
        status = semantic.status()
        states = {state: state == status.state for state in get_args(semantic.State)}
        yield _gauges("memsea_model_state", "1 for the model's present state.", "state", states)
        yield GaugeMetricFamily("memsea_index_bytes", "Memory in indexes.", registry.total_bytes())
        is_up = with_redis(lambda redis: bool(redis.ping()), fallback=lambda: False)
        yield GaugeMetricFamily("memsea_redis_up", "1 if Redis is set and answers.", is_up)
        stored: list[Metric] = []
        with suppress(*watchdog.OUTAGE):
            stored = _pending_work(status.model)
        yield GaugeMetricFamily("memsea_database_up", "1 if the database answers.", bool(stored))
        yield from stored


def _pending_work(model: semantic.Model | None) -> list[Metric]:
    jobs = dict.fromkeys(Job.Status.values, 0)
    jobs.update(Job.objects.values_list("status").annotate(Count("pk")))
    found: list[Metric] = [_gauges("memsea_jobs", "Consolidation runs.", "status", jobs)]
    if model:
        waiting = backlog.backlog(model.encoder.space).count()
        found.append(GaugeMetricFamily("memsea_embedding_backlog", "Cards to embed.", waiting))
    return found


def _gauges(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


REGISTRY.register(_StateCollector())
