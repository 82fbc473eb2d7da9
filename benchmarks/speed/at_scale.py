"""How time and memory grow with the number of cards and of projects."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from statistics import median
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.servers import MODEL_SECONDS, wait_for
from benchmarks.speed import calls
from benchmarks.speed.corpus import LARGE, MILLION, SMALL, TINY
from benchmarks.speed.measuring import WARM_UP, in_turns, one_by_one, timed, times
from benchmarks.speed.report import Figure
from benchmarks.speed.stores import PROJECT, Server, Stores, in_django

PROJECTS = 1_000
TIGHT_BUDGET_MB = 32
RESTARTS = 3

_OWN_SMALL = f"Memsea at {SMALL:,}"
_HEAP = "RssAnon"  # New words page in more of the model's file, which is no part of an index.


class _Profile(NamedTuple):
    """Each pair is this store's time, and a small store's taken in turns with it."""

    search: list[float]
    context: list[float]
    write: list[float]
    megabytes: float
    peak_megabytes: float


@cache
def _profile(stores: Stores, database: str, size: int) -> _Profile:
    corpus = stores.corpus
    with stores.serving(size, database) as server, stores.serving(SMALL, database) as small:
        callers = server.caller(), small.caller()
        callers[0].connection.timeout = MODEL_SECONDS
        searches = [one_by_one(partial(calls.search, caller)) for caller in callers]
        search = in_turns(searches, corpus.queries(WARM_UP + 200))
        contexts = [partial(calls.contexts, caller) for caller in callers]
        context = in_turns(contexts, corpus.answerable(WARM_UP + 200, SMALL))
        megabytes = server.megabytes(), server.megabytes("VmHWM")
        writes = [one_by_one(partial(calls.write, caller)) for caller in callers]
        write = in_turns(writes, corpus.new_texts(WARM_UP + 50))
    return _Profile(search, context, write, *megabytes)


@cache
def _index_cost(stores: Stores, database: str, size: int) -> list[float]:
    with stores.copy(size, database) as server:
        return in_django(server, "inside.index_cost")


def scale(stores: Stores, database: str) -> Iterator[Figure]:
    profile = _profile(stores, database, LARGE)
    for name, (large, small) in ("Search", profile.search), ("Context", profile.context):
        yield Figure(f"{name} at {LARGE:,} cards", large, "ms", small, _OWN_SMALL, 1.6, 1.2)


def memory(stores: Stores, database: str) -> Iterator[Figure]:
    yield from _memory(stores, database, LARGE, must=900, aim=500)


def growth(stores: Stores, database: str) -> Iterator[Figure]:
    yield from _growth(stores, database, LARGE)


def million(stores: Stores, database: str) -> Iterator[Figure]:
    large, small = _profile(stores, database, MILLION).search
    name = f"Search at {MILLION:,} cards (the corpus ten times, its vectors reused with noise)"
    yield Figure(name, large, "ms", small, _OWN_SMALL, 5, 2)
    yield from _memory(stores, database, MILLION, must=4096, aim=2048)
    yield from _growth(stores, database, MILLION)


def _memory(stores: Stores, database: str, size: int, must: int, aim: int) -> Iterator[Figure]:
    profile = _profile(stores, database, size)
    for name, megabytes in ("", profile.megabytes), (", its peak", profile.peak_megabytes):
        yield Figure(f"Server memory at {size:,} cards{name}", megabytes, "MB", must=must, aim=aim)


def _growth(stores: Stores, database: str, size: int) -> Iterator[Figure]:
    """An index has to grow with its cards, so ten times is what that job needs."""
    large, tenth = (_profile(stores, database, each) for each in (size, size // 10))
    index, tenth_index = (_index_cost(stores, database, each) for each in (size, size // 10))
    for name, unit, ours, reference, must in [
        ("index load", "ms", index[0], tenth_index[0], 10),
        ("index memory", "MB", index[1], tenth_index[1], 10),
        ("search", "ms", large.search[0], tenth.search[0], 10),
        ("context", "ms", large.context[0], tenth.context[0], 10),
        ("write", "ms", large.write[0], tenth.write[0], 2),
    ]:
        against = f"at {size // 10:,}"
        yield Figure(f"Growth to {size:,} cards: {name}", ours, unit, reference, against, must)


def restart(stores: Stores, database: str) -> Iterator[Figure]:
    def seconds(server: Server, is_patient: bool) -> float:
        def answered() -> bool:
            with suppress(ConnectionError):
                caller = server.caller()
                if is_patient and caller.send("GET", "/healthz").body["semantic"] != "ready":
                    return False
                reply = caller.call(PROJECT, "search", {"query": stores.corpus.queries(1)[0]})
                return reply["mode"] == "hybrid" and bool(reply["results"])
            return False

        server.stop()
        start = time.perf_counter()
        server.spawn("serve", "--port", str(urlsplit(server.url).port))
        wait_for(answered, 120, pause=0.05)
        return time.perf_counter() - start

    with stores.serving(LARGE, database) as server:
        for manner, is_patient in ("searching from the start", False), ("waiting for health", True):
            ours = median(seconds(server, is_patient) for _ in range(RESTARTS))
            name = f"Restart to the first hybrid answer at {LARGE:,} cards, {manner}"
            yield Figure(name, ours, "s", must=8, aim=3)


def projects(stores: Stores, database: str) -> Iterator[Figure]:
    """The default budget holds them all, so a tight one shows whether a budget is kept."""
    for settings in {"MEMSEA_INDEX_MEMORY_MB": str(TIGHT_BUDGET_MB)}, {}:
        with stores.serving(TINY, database, PROJECTS, **settings) as server:
            caller, queries = server.caller(), stores.corpus.queries
            warm = median(times(partial(calls.search, caller, project="p0"), queries(50)))
            before = server.megabytes(_HEAP)
            first = median(
                timed(calls.search, caller, query, f"p{number}")
                for number, query in enumerate(queries(PROJECTS))
            )
            grown = server.megabytes(_HEAP) - before
            budget = in_django(server, "inside.index_budget")
        name = f"Memory taken by searching {PROJECTS:,} projects of {TINY} cards"
        yield Figure(name, grown, "MB", budget, "the budget", must=1)
    yield Figure("A small project's first search", first, "ms", warm, "its later ones")


def shortlist(stores: Stores, database: str) -> Iterator[Figure]:
    with stores.copy(LARGE, database) as server:
        shares = in_django(server, "shortlist.kept_shares", stores.corpus.queries(300))
    for name, share in shares.items():
        name = f"Exact top 10 kept by the vector shortlist at {LARGE:,} cards, {name}"
        yield Figure(name, share * 100, "%", must=98, bound="at least")
