"""The CLI and the prompt hook, each run as a whole process."""

import json
import subprocess
import sys
import uuid
from collections.abc import Iterator
from functools import partial

from benchmarks.speed import calls
from benchmarks.speed.calls import require
from benchmarks.speed.corpus import SMALL
from benchmarks.speed.measuring import WARM_UP, in_turns, one_by_one, times
from benchmarks.speed.report import Figure
from benchmarks.speed.stores import PROJECT, Stores
from benchmarks.speed.visit import Feature, Visit, once

PROCESSES = 7


def _search(visit: Visit, query: str) -> None:
    calls.check_hits(json.loads(visit.command("search", "--json", "--", query)))


def _prompt(visit: Visit, text: str) -> None:
    """Without a server, the answer must come from the replica; with one, it must not."""
    event = {"session_id": uuid.uuid4().hex, "cwd": str(visit.client.home), "prompt": text}
    output = visit.command("hook", "claude-code", input=json.dumps(event))
    outage = (visit.client.home / "hooks/claude-code").read_text(encoding="utf-8")
    require("additionalContext" in output, output)
    require(bool(outage) != bool(visit.server.processes), outage)


def _python(_: str) -> None:
    subprocess.run([sys.executable, "-c", "pass"], capture_output=True, check=True)


def against_python(stores: Stores, database: str) -> Iterator[Figure]:
    with stores.serving(SMALL, database) as server:
        visit = Visit(server, stores.corpus, SMALL)
        _search(visit, *stores.corpus.queries(1))
        visit.command("sync")
        for name, action, inputs, limits in [
            ("`memsea search`", _search, stores.corpus.queries, (10, 5)),
            ("The prompt hook", _prompt, visit.prompts, ()),
        ]:
            sides = [one_by_one(partial(action, visit)), one_by_one(_python)]
            ours, bare = in_turns(sides, inputs(WARM_UP + 30), rounds=30)
            yield Figure(
                f"{name} as a whole process", ours, "ms", bare, "`python -c pass`", *limits
            )


def cli(visit: Visit) -> Iterator[Feature]:
    def add(text: str) -> None:
        reply = json.loads(visit.command("add", "--json", "--", text))
        require(reply["outcome"] == "created" and reply["sync_status"] == "synced", reply)

    yield "First sync of the replica", once(visit.command, "sync", "--project", PROJECT)
    yield "Search", visit.each(partial(_search, visit), visit.corpus.queries, PROCESSES)
    yield "Add", visit.each(add, visit.corpus.new_texts, PROCESSES)


def hook(visit: Visit) -> Iterator[Feature]:
    prompt = partial(_prompt, visit)

    def from_replica() -> list[float]:
        visit.command("sync")
        visit.server.stop()
        try:
            return times(prompt, visit.prompts(PROCESSES))
        finally:
            visit.server.start()
            calls.search(visit.caller, *visit.corpus.queries(1))

    yield "A session's first prompt", visit.each(prompt, visit.prompts, PROCESSES)
    yield "The same from the replica", from_replica
