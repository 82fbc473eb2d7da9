from concurrent.futures import ThreadPoolExecutor

import pytest

from infra import yielding


class Clock:
    def __init__(self):
        self.now = self.slept = 0.0
        self.on_sleep = lambda: None

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds
        self.slept += seconds
        self.on_sleep()


@pytest.fixture
def clock(fresh_process, monkeypatch):
    monkeypatch.setattr(yielding, "time", Clock())
    return yielding.time


@pytest.fixture
def elsewhere():
    with ThreadPoolExecutor(1) as thread:
        yield lambda action: thread.submit(action).result()


def work_for_a_second(clock):
    for _ in yielding.yield_to_requests(range(10_000)):
        clock.now += 0.0001


def test_a_request_does_not_wait_for_itself(clock):
    yielding.request_began()
    work_for_a_second(clock)
    assert clock.slept == 0


def test_work_waits_until_another_request_ends(clock, elsewhere):
    elsewhere(yielding.request_began)
    clock.on_sleep = lambda: clock.slept > 0.0045 and elsewhere(yielding.request_ended)
    work_for_a_second(clock)
    assert clock.slept == pytest.approx(0.005)


def test_a_long_request_is_waited_for_only_at_first(clock, elsewhere):
    elsewhere(yielding.request_began)
    work_for_a_second(clock)
    assert 0.04 < clock.slept < 0.06


def test_endless_requests_leave_a_third_of_the_time(clock, elsewhere):
    elsewhere(yielding.request_began)
    clock.on_sleep = lambda: elsewhere(yielding.request_began)
    work_for_a_second(clock)
    assert 1.5 < clock.slept < 2.1
