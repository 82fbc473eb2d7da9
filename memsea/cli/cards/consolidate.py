"""`memsea consolidate`."""

import math
import sys
import time
from argparse import ArgumentParser

from memsea.cli import display
from memsea.cli.cards.options import PROJECT_HELP
from memsea.client.memory import Memory
from memsea.client.workspace.projects import chosen_project
from memsea.core.errors import MemseaError
from memsea.core.text.statements import DEFAULT_THRESHOLD
from memsea.core.types import Json

SHOWN_PAIRS = 20
LONGEST_POLL_SECONDS = 1
SLOW_START_SECONDS = 15


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    add = parser.add_argument
    closeness = "how close a pair must be to be proposed, up to 1; default %(default)s"
    add("threshold", nargs="?", type=float, default=DEFAULT_THRESHOLD, help=closeness)
    add("--dry-run", action="store_true", help="show what would happen, and change nothing")
    add("--project", help=PROJECT_HELP)
    add("--json", action="store_true", help="print the job")
    options = parser.parse_args(arguments)
    with display.showing_errors(as_json=options.json):
        memory, project = Memory(via="cli"), chosen_project(options.project)
        memory.send_queued()
        asked = {"threshold": options.threshold, "dry_run": options.dry_run}
        job = _finished(memory, memory.account.api().consolidate(project, asked))
        if job["state"] == "failed":
            raise MemseaError(f"Consolidation did not finish. {job['error']}", details={"job": job})
        display.show(job, "" if options.json else _text(memory, project, job), as_json=options.json)


def _finished(memory: Memory, path: str) -> Json:
    pause, warn_at = 0.05, time.monotonic() + SLOW_START_SECONDS
    while (job := memory.account.api().job(path))["state"] not in ("done", "failed"):
        if job["state"] == "queued" and time.monotonic() > warn_at:
            print("Still queued. With Redis, a `memsea worker` must run it.", file=sys.stderr)
            warn_at = math.inf
        time.sleep(pause := min(pause * 1.3, LONGEST_POLL_SECONDS))
    return job


def _text(memory: Memory, project: str, job: Json) -> str:
    merges = [pair for pair in job["pairs"] if pair["outcome"] == "merged"]
    proposals = [pair for pair in job["pairs"] if pair["outcome"] != "merged"]
    pairs = merges[:SHOWN_PAIRS] + proposals[:SHOWN_PAIRS]
    ids = [card_id for pair in pairs for card_id in pair["cards"]]
    found = memory.cards(project, {"id": ids, "limit": 200}, refresh=True)["results"] if ids else []
    texts = {card["id"]: display.one_line(card) for card in found}
    lines = []
    for pair in pairs:
        lines.append(f"{pair['outcome']}  {pair['score']:.2f}")
        lines += (f"    {each}  {texts.get(each, '')}" for each in pair["cards"])
    counts = (
        f"{job['examined']} new or changed cards of {project}: {job['merged']} merged, "
        f"{job['proposed']} pairs proposed, {job['expired']} expired cards archived."
    )
    if job["dry_run"]:
        return "\n".join([*lines, counts, "This was a dry run, and nothing was changed."])
    lines.append(counts)
    if job["merged"]:
        lines.append("To undo a merge, run `memsea archive --undo` with its second id.")
    if job["proposed"]:
        lines.append("Decide the proposals on the console's Review page.")
    return "\n".join(lines)
