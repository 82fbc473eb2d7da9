"""Features that handle every card of a project, each as one whole `memsea` process."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.calls import require
from benchmarks.speed.measuring import timed
from benchmarks.speed.stores import PROJECT
from benchmarks.speed.visit import Feature, Visit, once
from memsea.client.transport.api import project_path

EDITS = 100


def _card_files(visit: Visit, folder: Path) -> list[Path]:
    files = list(folder.rglob("*.md"))
    require(len(files) >= visit.size, f"only {len(files)} files were written")
    return files


def _write_out(visit: Visit, command: str, root: Path) -> list[float]:
    taken = timed(visit.command, command, root)
    _card_files(visit, root)
    os.sync()  # Or the next feature would wait for these files to reach the disk.
    return [taken]


def consolidation(visit: Visit) -> Iterator[Feature]:
    def consolidate() -> None:
        job = json.loads(visit.command("consolidate", "--json", "--dry-run"))
        require(job["state"] == "done" and job["examined"] >= visit.size, job)

    yield "Every card, as a dry run", once(consolidate)


def folder(visit: Visit) -> Iterator[Feature]:
    root = visit.client.home / "notes"
    sync = partial(visit.command, "folder", root)

    def take_edits() -> list[float]:
        cursor = visit.call("search", {"query": "cursor"})["cursors"][PROJECT]
        for path in _card_files(visit, root / "cards")[:EDITS]:
            path.write_bytes(path.read_bytes() + b"Checked.\n")
        taken = timed(sync)
        route = project_path(PROJECT, "changes") + f"?cursor={cursor}&limit={2 * EDITS}"
        changed = visit.caller.send("GET", route).body["results"]
        require(len(changed) == EDITS, f"{len(changed)} of {EDITS} edits arrived")
        visit.caller.wait_until_embedded(PROJECT)
        return [taken]

    yield "Write every file out", partial(_write_out, visit, "folder", root)
    yield "Nothing changed", once(sync)
    yield f"{EDITS} files edited", take_edits


def transfer(visit: Visit) -> Iterator[Feature]:
    """Last of all, since an import leaves the server embedding."""
    path = visit.client.home / "export.jsonl"

    def export() -> list[float]:
        taken = timed(visit.command, "export", path)
        require(path.read_bytes().count(b"\n") >= visit.size, "the export is short")
        return [taken]

    def import_again() -> list[float]:
        taken = timed(visit.command, "import", path, "--project", "copy")
        stats = visit.caller.call("copy", "stats")
        require(stats["cards"] == visit.call("stats")["cards"], stats)
        return [taken]

    yield "Export as Markdown files", partial(_write_out, visit, "export", path.with_suffix(""))
    yield "Export as JSON Lines", export
    yield "Import of that, until acknowledged", import_again
