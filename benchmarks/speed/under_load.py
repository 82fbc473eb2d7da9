"""Search while the server has other work to do."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import numpy as np

from benchmarks.loading import send_cards
from benchmarks.speed import calls
from benchmarks.speed.corpus import LARGE, SMALL, TINY
from benchmarks.speed.measuring import WARM_UP, Action, timed, times
from benchmarks.speed.report import Figure
from benchmarks.speed.stores import PROJECT, Stores, in_django, run_command

SAMPLES = 100


def tail(stores: Stores, database: str) -> Iterator[Figure]:
    corpus = stores.corpus
    for size in SMALL, LARGE:
        with stores.serving(size, database) as server:
            caller, taken = server.caller(), []
            times(partial(calls.search, caller), corpus.queries(WARM_UP))
            for text, query in zip(corpus.new_texts(300), corpus.queries(300), strict=True):
                calls.write(caller, text)
                taken.append(timed(calls.search, caller, query))
        middle, slow = np.percentile(taken, [50, 95])
        name = f"Search p95 with a write between searches, {size:,} cards"
        yield Figure(name, slow, "ms", middle, "its median", 2.5, 1.5)


def busy(stores: Stores, database: str) -> Iterator[Figure]:
    """Idle times come first: a server that embeds would slow any other beside it."""
    with stores.serving(LARGE, database) as server:
        idle_large = _median_search(stores, partial(calls.search, server.caller()))
    with stores.serving(SMALL, database) as server, ThreadPoolExecutor() as pool:
        caller, path = server.caller(), server.home / "cards.jsonl"
        search = partial(calls.search, caller)
        idle = _median_search(stores, search)
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{json.dumps(card)}\n" for card in stores.corpus.cards(0, LARGE))
        arriving = pool.submit(run_command, server.client(), "import", path, "--project", "new")
        while_written = median(_until(arriving.done, stores, search, pause=0.1))
        arriving.result()
        beside = _median_search(stores, search)
        within = _median_search(stores, partial(calls.search, caller, project="new"))
        stats = caller.call("new", "stats")
        calls.require(stats["cards"] == LARGE and stats["embedding_backlog"], stats)
    name = f"Search while a {LARGE:,}-card import is being"
    yield Figure(f"{name} embedded, in another project", beside, "ms", idle, "idle", 3, 1.5)
    yield Figure(f"{name} embedded, in that project", within, "ms", idle_large, "idle", 3, 1.5)
    yield Figure(f"{name} written, in another project", while_written, "ms", idle, "idle", 3, 1.5)


def loading(stores: Stores, database: str) -> Iterator[Figure]:
    """A stall is judged as a search during an import is."""
    with stores.serving(LARGE, database) as server, ThreadPoolExecutor() as pool:
        caller = server.caller()
        send_cards(caller, "small", stores.corpus.cards(0, TINY))
        caller.wait_until_embedded("small")
        search = partial(calls.search, caller, project="small")
        calls.search(caller, *stores.corpus.queries(1))  # waits for any load at the start
        idle = _median_search(stores, search)
        in_django(server, "inside.drop_index", PROJECT)
        first = pool.submit(calls.search, server.caller(), *stores.corpus.queries(1))
        taken = _until(first.done, stores, search, pause=0.02)
        first.result()
    name = f"A small project's search while one of {LARGE:,} cards loads"
    yield Figure(name, median(taken), "ms", idle, "idle", 3, 1.5)
    yield Figure(f"The slowest of those {len(taken)} searches", max(taken), "ms", idle, "idle")


def _median_search(stores: Stores, search: Action) -> float:
    return median(times(search, stores.corpus.queries(WARM_UP + SAMPLES))[WARM_UP:])


def _until(done: Callable[[], bool], stores: Stores, search: Action, pause: float) -> list[float]:
    taken: list[float] = []
    while not (taken and done()):
        time.sleep(pause)
        taken += times(search, stores.corpus.queries(1))
    return taken
