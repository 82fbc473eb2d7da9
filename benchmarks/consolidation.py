"""Measures what consolidation merges and proposes, through a real server with default settings.

python -m benchmarks.consolidation DATA [--no-model] [--scale HOME]
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from benchmarks import datasets
from benchmarks.loading import Project, card_id, load_projects, projects_of
from benchmarks.pair_sets import PAIR_SETS, LabelledPair, agent_pairs, load_pairs
from benchmarks.servers import Caller, Deployment, wait_for
from benchmarks.timing import Timings
from memsea.client.transport.api import project_path

DISTINCT_SETS = ("dupbugs", "cmrc-zh")
SCALE = "scale"
RUN_SECONDS = 900
SEARCHES = ("memory leak in the connection pool", "fix the flaky test", "deprecate a public method")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the labelled sets")
    parser.add_argument("--no-model", action="store_true", help="judge by words alone")
    parser.add_argument(
        "--scale",
        type=Path,
        metavar="HOME",
        help="time 100,000 cards instead; they are embedded into HOME once, and a copy is used",
    )
    options = parser.parse_args()
    settings = {"MEMSEA_MODEL": "off"} if options.no_model else {}

    with tempfile.TemporaryDirectory() as home:
        if options.scale:
            _fill_once(options.scale, options.data)
            shutil.copytree(options.scale, home, dirs_exist_ok=True)
        server = Deployment(Path(home), **settings)
        token = server.token("benchmark")
        with server:
            caller = Caller(server.url, token)
            print(_time_scale(caller) if options.scale else _measure(caller, options.data))


def _measure(caller: Caller, data: Path) -> str:
    pair_sets = {name: load_pairs(data, name) for name in PAIR_SETS}
    pair_sets["agent-pairs-unseen"] = agent_pairs("unseen")
    rows = [
        "| Set | Label | Pairs | Merged | Merged or proposed | As `conflict` |",
        "|---" * 6 + "|",
    ]
    for name, pairs in pair_sets.items():
        outcomes = list(_outcomes(caller, name, pairs))
        for label in sorted({pair.label for pair in pairs}):
            got = [each for pair, each in zip(pairs, outcomes, strict=True) if pair.label == label]
            counts = got.count("merged"), len(got) - got.count(None), got.count("conflict")
            shares = " | ".join(f"{count / len(got):.1%}" for count in counts)
            rows.append(f"| {name} | {label} | {len(got)} | {shares} |")

    rows += ["", "| Distinct cards | Cards | Merged | Proposals per 100 cards |", "|---" * 4 + "|"]
    for name in DISTINCT_SETS:
        projects = projects_of(datasets.load(data, name))
        load_projects(caller, projects, Timings())
        jobs = [_consolidate(caller, project.name) for project in projects]
        cards = sum(len(project.cards) for project in projects)
        merged, proposed = (sum(job[count] for job in jobs) for count in ("merged", "proposed"))
        rows.append(f"| {name} | {cards} | {merged} | {100 * proposed / cards:.1f} |")
    return "\n".join(rows)


def _outcomes(caller: Caller, name: str, pairs: list[LabelledPair]) -> Iterator[str | None]:
    """For each pair: `merged`, the type of its proposal, or None. All share one project."""
    texts = list(dict.fromkeys(text for pair in pairs for text in (pair.a, pair.b)))
    load_projects(caller, [Project(name, name, [{"text": text} for text in texts], [])], Timings())
    _consolidate(caller, name)
    merged = _listed(caller, name, "cards", state="superseded")
    successors = {card["id"]: card["superseded_by"] for card in merged}
    ids = {text: successors.get(card_id(at), card_id(at)) for at, text in enumerate(texts)}
    types = {frozenset(each["cards"]): each["type"] for each in _listed(caller, name, "proposals")}
    for pair in pairs:
        cards = frozenset((ids[pair.a], ids[pair.b]))
        yield "merged" if len(cards) == 1 else types.get(cards)


def _listed(caller: Caller, project: str, route: str, **query: str) -> Iterator[dict[str, Any]]:
    path = f"{project_path(project, route)}?{urlencode(query)}"
    while path:
        page = caller.send("GET", path).body
        yield from page["results"]
        path = page["next"]


def _consolidate(
    caller: Caller, project: str, meanwhile: Callable[[], None] = lambda: None
) -> dict[str, Any]:
    path = caller.call(project, "consolidate", {})["job"]

    def finished() -> dict[str, Any] | None:
        meanwhile()
        job = caller.send("GET", path).body
        if job["state"] == "failed":
            raise RuntimeError(f"Consolidating {project} failed: {job['error']}")
        return job if job["state"] == "done" else None

    return wait_for(finished, RUN_SECONDS)


def _fill_once(home: Path, data: Path) -> None:
    if not home.exists():
        server = Deployment(home)
        token = server.token("benchmark")
        with server:
            project = Project(SCALE, SCALE, datasets.load(data, SCALE).cards, [])
            load_projects(Caller(server.url, token), [project], Timings())


def _time_scale(caller: Caller) -> str:
    timings, queries = Timings(), cycle(SEARCHES)

    def search(name: str) -> None:
        with timings.measure(name):
            caller.call(SCALE, "search", {"query": next(queries)})

    def run(name: str) -> str:
        start = time.perf_counter()
        job = _consolidate(caller, SCALE, lambda: search(f"Search during: {name}"))
        counts = " | ".join(str(job[count]) for count in ("examined", "merged", "proposed"))
        return f"| {name} | {time.perf_counter() - start:.1f} | {counts} |"

    search("Search that loads the index")
    for _ in range(100):
        search("Search at rest")
        time.sleep(0.1)
    rows = ["| Run | Seconds | Examined | Merged | Proposed |", "|---" * 5 + "|", run("first")]
    rows.append(run("nothing new"))
    for number in range(10):
        card = caller.call(SCALE, "cards", {"text": f"Raise the pool timeout to {number} s"})
        with timings.measure("Related cards of a new one"):
            caller.call(SCALE, f"cards/{card['id']}/related")
    caller.wait_until_embedded(SCALE)
    return "\n".join([*rows, run("ten new cards"), "", timings.table()])


if __name__ == "__main__":
    main()
