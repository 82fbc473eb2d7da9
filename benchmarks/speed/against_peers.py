"""Memsea and a peer, on the same cards and the same inputs, in turns."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.loading import send_cards
from benchmarks.servers import Caller
from benchmarks.speed import calls
from benchmarks.speed.corpus import SMALL, TINY
from benchmarks.speed.measuring import WARM_UP, Round, in_turns, one_by_one, timed
from benchmarks.speed.peers import mcp_memory_service as service
from benchmarks.speed.peers import mem0
from benchmarks.speed.report import Figure
from benchmarks.speed.stores import PROJECT, Stores

CLIENTS = 16
IMPORTED = 1_000
PAUSE_SECONDS = 0.1

_SERVICE = "mcp-memory-service"
_POLL_SECONDS = 0.03


def search(stores: Stores, database: str) -> Iterator[Figure]:
    with (
        stores.serving(SMALL, database) as server,
        service.serving(stores.work, stores.corpus) as url,
    ):
        caller, peer = server.caller(), service.connect(url)
        sides = [
            partial(calls.search, caller),
            partial(service.search, peer),
            partial(service.search_vectors, peer),
        ]
        queries = stores.corpus.queries(WARM_UP + 150)
        ours, hybrid, vectors = in_turns(list(map(one_by_one, sides)), queries)
        name = f"Hybrid search over HTTP, {SMALL:,} cards"
        yield Figure(name, ours, "ms", hybrid, f"{_SERVICE} hybrid", 3, 5, "faster")
        yield Figure(name, ours, "ms", vectors, f"{_SERVICE} vectors only", bound="faster")

        tool = partial(calls.call_tool, caller)
        sides = [partial(calls.search_by_tool, tool), partial(service.search, peer)]
        ours, hybrid = in_turns(list(map(one_by_one, sides)), stores.corpus.queries(WARM_UP + 50))
        name = "The same with both sides called as MCP tools"
        yield Figure(name, ours, "ms", hybrid, f"{_SERVICE} hybrid", bound="faster")


def clients(stores: Stores, database: str) -> Iterator[Figure]:
    def rate(connect: Callable[[], Caller], ask: Callable[[Caller, str], object]) -> Round:
        def run(queries: list[str]) -> list[float]:
            callers, remaining = [connect() for _ in range(CLIENTS)], iter(queries)
            for caller in callers:
                caller.connection.connect()
            start = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as pool:
                list(pool.map(lambda caller: [ask(caller, each) for each in remaining], callers))
            return [len(queries) / (time.perf_counter() - start)]

        return run

    with (
        stores.serving(SMALL, database) as server,
        service.serving(stores.work, stores.corpus) as url,
    ):
        sides = [
            rate(server.caller, calls.search),
            rate(partial(service.connect, url), service.search),
        ]
        ours, theirs = in_turns(sides, stores.corpus.queries(WARM_UP + 3 * 160), rounds=3)
    name = f"Searches a second from {CLIENTS} clients"
    yield Figure(name, ours, "/s", theirs, f"{_SERVICE} hybrid", 3, 6, "at least")


def write(stores: Stores, database: str) -> Iterator[Figure]:
    def our_round(texts: list[str], pause: float) -> list[float]:
        caller, taken = server.caller(), []
        caller.connection.connect()
        for text in texts:
            time.sleep(pause)
            taken.append(timed(calls.write, caller, text))
        caller.wait_until_embedded(PROJECT)  # so that none of it falls in the peer's turn
        return taken

    with (
        stores.work.scratch(mem0.prepared(stores.work, stores.corpus)) as store,
        mem0.running(stores.work, store) as peer,
        stores.serving(SMALL, database) as server,
    ):
        calls.search(server.caller(), *stores.corpus.queries(1))
        for manner, pause, count in ("back to back", 0, 300), ("with pauses", PAUSE_SECONDS, 40):
            texts = stores.corpus.new_texts(WARM_UP + count)
            sides = [partial(our_round, pause=pause), partial(peer.write, pause=pause)]
            ours, theirs = in_turns(sides, texts, rounds=4)
            peer.check_finds(texts[-1])
            name = f"A durable write over HTTP, {manner}"
            yield Figure(name, ours, "ms", theirs, "mem0 in process", 4, 8, "faster")


def ingest(stores: Stores, database: str) -> Iterator[Figure]:
    def load(texts: list[str]) -> None:
        caller = server.caller()
        send_cards(caller, "imported", ({"text": text} for text in texts))
        caller.wait_until_embedded("imported", _POLL_SECONDS)

    def rate(milliseconds: Callable[[list[str]], float]) -> Round:
        return lambda texts: [len(texts) / milliseconds(texts) * 1000]

    with (
        stores.work.scratch() as store,
        mem0.running(stores.work, store) as peer,
        stores.serving(TINY, database) as server,
    ):
        texts = stores.corpus.texts(WARM_UP + IMPORTED)
        ours, theirs = in_turns([rate(partial(timed, load)), rate(peer.load)], texts, rounds=2)
        peer.check_finds(texts[-1])
        stats = server.caller().call("imported", "stats")
        calls.require(stats["cards"] == len(texts), stats)
    name = f"Import of {IMPORTED:,} cards until embedded"
    yield Figure(name, ours, "cards/s", theirs, "mem0 in process", 4, 8, "at least")
