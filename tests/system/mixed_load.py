"""Sixteen clients that read and write through faults, and remember what was acknowledged."""

import http.client
import itertools
import os
import random
import threading
import time
import uuid
from typing import NamedTuple

from benchmarks.servers import Caller, wait_for
from memsea.client.transport.api import project_path

CLIENTS = 16
PROJECTS = ["kiln", "harbour"]
WORDS = ["glaze", "cobalt", "firing", "ledger", "mooring", "tide", "anchor", "釉料", "潮汐"]
IS_LONG = os.environ.get("MEMSEA_TEST_FAULTS") == "long"
# The short form leaves the processor to the servers that are starting.
PAUSE_SECONDS = 0.02 if IS_LONG else 0.2
NO_ANSWER = 0


class Attempt(NamedTuple):
    began: float
    seconds: float
    is_write: bool
    status: int


class Client(threading.Thread):
    """Only it touches its cards, so it knows exactly what each must hold."""

    def __init__(self, number, urls, token, ending):
        super().__init__(name=f"client{number}", daemon=True)
        self.callers = [Caller(url, token) for url in urls]
        self.project, self.ending = PROJECTS[number % len(PROJECTS)], ending
        self.random, self.serials = random.Random(number), itertools.count()
        self.cards, self.attempts, self.failure = {}, [], None

    def run(self):
        steps = [self.add, self.add_several, self.edit, self.edit, self.forget]
        steps += [self.read_back, self.read_back, self.search, self.recall]
        try:
            while not self.ending.is_set():
                (self.random.choice(steps) if self.cards else self.add)()
        except Exception as error:
            self.failure = error

    def add(self):
        card = self.new_card()
        self.cards[self.write("POST", "cards/", card)["id"]] = 1, card["text"]

    def add_several(self):
        cards = [self.new_card() for _ in range(3)]
        results = self.write("POST", "bulk/", {"cards": cards})["results"]
        for card, result in zip(cards, results, strict=True):
            self.cards[result["id"]] = 1, card["text"]

    def edit(self):
        key, (version, _) = self.pick()
        text = self.new_card()["text"]
        self.write("PATCH", f"cards/{key}/", {"expected_version": version, "text": text})
        self.cards[key] = version + 1, text

    def forget(self):
        key, (version, _) = self.pick()
        self.write("DELETE", f"cards/{key}/?expected_version={version}")
        del self.cards[key]

    def read_back(self):
        key, acknowledged = self.pick()
        card = self.send("GET", f"cards/{key}/")
        assert (card["version"], card["text"]) == acknowledged

    def search(self):
        key, (_, text) = self.pick()
        found = self.send("POST", "search/", {"query": text, "limit": 100})["results"]
        assert (key, text) in [(card["id"], card["text"]) for card in found]

    def recall(self):
        self.send("POST", "context/", {"prompt": self.pick()[1][1], "session": self.name})

    def pick(self):
        return self.random.choice(list(self.cards.items()))

    def new_card(self):
        words = " ".join(self.random.sample(WORDS, 3))
        # With a thread and no id, only the idempotency key keeps a repeat from making a second.
        return {"text": f"{self.name}n{next(self.serials)} {words}", "thread": self.name}

    def write(self, method, route, body=None):
        return self.send(method, route, body, **{"Idempotency-Key": uuid.uuid4().hex})

    def send(self, method, route, body=None, **headers):
        """Repeats the request, at any server, until it is answered."""
        path = f"/api/v1/projects/{self.project}/{route}"
        while not self.ending.is_abandoned:
            time.sleep(PAUSE_SECONDS)
            caller, began = self.random.choice(self.callers), time.monotonic()
            try:
                status, reply = caller.send(method, path, body, **headers)
            except (OSError, http.client.HTTPException):
                status = NO_ANSWER
                caller.connection.close()
            self.attempts.append(Attempt(began, time.monotonic() - began, bool(headers), status))
            if status not in (NO_ANSWER, 503):
                assert status in (200, 201), (method, route, status, reply)
                return reply
        raise TimeoutError("The request was never answered.")


class Ending(threading.Event):
    is_abandoned = False


class Load:
    def __init__(self, urls, token):
        self.urls, self.token, self.ending = urls, token, Ending()
        self.clients = [Client(number, urls, token, self.ending) for number in range(CLIENTS)]

    def __enter__(self):
        for client in self.clients:
            client.start()
        return self

    def __exit__(self, failure, *_):
        self.ending.set()
        self.ending.is_abandoned = bool(failure)
        if not failure:
            wait_for(lambda: not any(client.is_alive() for client in self.clients), 60)
            self.raise_failures()

    def raise_failures(self):
        for client in self.clients:
            if client.failure:
                raise client.failure

    def watch(self, is_enough, at_least=0):
        """Every attempt from now until each client's own are enough."""
        since = time.monotonic()
        time.sleep(at_least)

        def attempts():
            self.raise_failures()
            each = [[one for one in c.attempts if one.began > since] for c in self.clients]
            return all(map(is_enough, each)) and list(itertools.chain(*each))

        return wait_for(attempts, 60)

    def expect_progress(self, at_least=0):
        """Until each client has both read and written."""

        def has_both(attempts):
            return len({each.is_write for each in attempts if each.status in (200, 201)}) == 2

        return self.watch(has_both, at_least)

    def check_every_server(self):
        """Each holds exactly what was acknowledged, and ranks it alike once it is embedded."""
        callers = [Caller(url, self.token) for url in self.urls]
        for project in PROJECTS:
            owners = [client for client in self.clients if client.project == project]
            acknowledged = {key: card for each in owners for key, card in each.cards.items()}
            wait_for(lambda p=project: not callers[0].call(p, "stats")["embedding_backlog"], 120)
            for caller in callers:
                assert dict(_stored(caller, project)) == acknowledged
            for word in WORDS:
                first, *others = (_ranking(caller, project, word) for caller in callers)
                assert first and all(other == first for other in others)

    def summary(self):
        attempts = [each for client in self.clients for each in client.attempts]
        written = sum(each.is_write and each.status in (200, 201) for each in attempts)
        refused = [each.seconds for each in attempts if each.status == 503]
        return (
            f"{len(attempts)} requests, {written} acknowledged writes, "
            f"{len(refused)} 503s (the slowest after {max(refused, default=0):.1f} s)"
        )


def _stored(caller, project):
    path = f"{project_path(project, 'cards')}?limit=200"
    while path:
        page = caller.send("GET", path).body
        yield from ((card["id"], (card["version"], card["text"])) for card in page["results"])
        path = page["next"]


def _ranking(caller, project, word):
    found = caller.call(project, "search", {"query": word, "limit": 20})["results"]
    return [(card["id"], card["version"]) for card in found]
