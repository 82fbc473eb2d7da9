"""Times Memsea against its peers and its own targets, and every feature through every interface.

python -m benchmarks.speed DATA [--only ROW,...] [--sizes N,...] [--databases NAME,...]
"""

import argparse
import json
import signal
import sys
import time
import traceback
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

from platformdirs import user_cache_path

from benchmarks.speed import against_peers, at_scale, commands, features, under_load, whole_project
from benchmarks.speed.corpus import LARGE, SMALL, TINY, Corpus
from benchmarks.speed.peers import mcp_memory_service, mem0
from benchmarks.speed.report import (
    TARGET_COLUMNS,
    Cell,
    Report,
    describe_machine,
    quantity,
    table_head,
    table_row,
)
from benchmarks.speed.stores import Stores
from benchmarks.speed.visit import Visit
from benchmarks.speed.work import Skipped, Work

TARGETS = {
    "search": against_peers.search,
    "scale": at_scale.scale,
    "tail": under_load.tail,
    "write": against_peers.write,
    "ingest": against_peers.ingest,
    "clients": against_peers.clients,
    "busy": under_load.busy,
    "restart": at_scale.restart,
    "memory": at_scale.memory,
    "command": commands.against_python,
    "projects": at_scale.projects,
    "loading": under_load.loading,
    "growth": at_scale.growth,
    "shortlist": at_scale.shortlist,
    "million": at_scale.million,
}
INTERFACES = {
    "rest": ("REST", features.rest),
    "mcp-http": ("MCP over HTTP", features.mcp_over_http),
    "membridge": ("MemBridge", features.membridge),
    "cli": ("CLI", commands.cli),
    "mcp-stdio": ("MCP over stdio", features.mcp_over_stdio),
    "hook": ("Hook", commands.hook),
    "console": ("Console", features.console),
    "sea": ("Memory Sea", features.sea),
    "consolidation": ("Consolidation", whole_project.consolidation),
    "folder": ("Folder sync", whole_project.folder),
    "transfer": ("Export and import", whole_project.transfer),
}
GROUPS = {"targets": TARGETS, "features": INTERFACES}
DATABASES = "sqlite", "mysql"


class Run:
    def __init__(self, stores: Stores, json_path: Path):
        self.stores, self.json_path = stores, json_path
        self.report = Report(describe_machine(), reused=stores.work.reused, built=stores.work.built)

    def targets(self, rows: list[str], database: str) -> None:
        print(f"## Targets, on {database}\n\n{table_head(TARGET_COLUMNS)}")
        for row in rows:
            with self._part(row):
                for figure in TARGETS[row](self.stores, database):
                    self.report.figures.setdefault(row, []).append(figure)
                    print(table_row(figure.cells()))
            if row in self.report.failed or row in self.report.skipped:
                print(table_row([row, "**not measured**", "", "", "", ""]))
        print()

    def features(self, rows: list[str], size: int, database: str) -> None:
        with (
            self._part(f"features at {size:,} on {database}"),
            self.stores.serving(size, database) as server,
        ):
            visit = Visit(server, self.stores.corpus, size)
            if rows[0] != "rest":
                visit.call("search", {"query": "loads the index"})
            for row in rows:
                interface, list_features = INTERFACES[row]
                with self._guarded(f"{row} at {size:,} on {database}"):
                    for feature, take in list_features(visit):
                        self._fill(Cell(feature, interface, size, database), take)

    def _fill(self, cell: Cell, take: Callable[[], list[float]]) -> None:
        self.report.cells.append(cell)
        name = f"{cell.size:,} on {cell.database}, {cell.interface}: {cell.feature}"
        with self._guarded(name):
            taken = take()
            cell.milliseconds, cell.samples = median(taken), len(taken)
            print(f"{name}: {quantity(cell.milliseconds, 'ms')}", file=sys.stderr)

    @contextmanager
    def _part(self, name: str) -> Iterator[None]:
        start = time.monotonic()
        with self._guarded(name):
            yield
        self.report.seconds[name] = time.monotonic() - start
        self.json_path.write_text(json.dumps(self.report.as_json(), indent=1), encoding="utf-8")

    @contextmanager
    def _guarded(self, name: str) -> Iterator[None]:
        try:
            yield
        except Skipped as reason:
            self.report.skipped[name] = str(reason)
        except Exception as error:
            traceback.print_exc()
            self.report.failed[name] = " ".join(f"{type(error).__name__}: {error}".split())[:300]


def _some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        if unknown := [name for name in text.split(",") if name not in choices]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is not one of {', '.join(choices)}")
        return text.split(",")

    return names


def _sizes(text: str) -> list[int]:
    if not all(part.isdecimal() and TINY <= int(part) <= LARGE for part in text.split(",")):
        raise argparse.ArgumentTypeError(f"give whole numbers from {TINY} to {LARGE}")
    return list(map(int, text.split(",")))


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the `scale` set")
    parser.add_argument(
        "--only",
        type=_some_of([*GROUPS, *TARGETS, *INTERFACES]),
        default=list(GROUPS),
        help="; ".join(f"`{name}`, or some of {', '.join(rows)}" for name, rows in GROUPS.items()),
    )
    parser.add_argument(
        "--sizes",
        type=_sizes,
        default=[TINY, SMALL, LARGE],
        help="the stores that features are timed on; targets have their own",
    )
    parser.add_argument(
        "--databases",
        type=_some_of(DATABASES),
        default=DATABASES,
        help="default sqlite,mysql; targets are measured on the first",
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=user_cache_path("memsea") / "bench",
        help="where peers and prepared stores are kept; default %(default)s",
    )
    parser.add_argument("--json", type=Path, help="default: a new file in the work folder")
    return parser.parse_args()


def main() -> None:
    options = _parse()
    try:
        corpus = Corpus(options.data)
    except (FileNotFoundError, ValueError) as error:
        sys.exit(str(error))
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    work = Work(options.work)
    json_path = options.json or work.folder / time.strftime("results-%Y%m%d-%H%M%S.json")
    targets, interfaces = (
        [row for row in rows if row in options.only or group in options.only]
        for group, rows in GROUPS.items()
    )
    with ExitStack() as services:
        run = Run(Stores(work, corpus, services), json_path)
        print(
            f"# Speed\n\n{run.report.machine}\n\nTimes are medians. The peers are "
            f"mcp-memory-service {mcp_memory_service.VERSION} and mem0ai {mem0.VERSION}.\n"
        )
        if targets:
            run.targets(targets, options.databases[0])
        if interfaces:
            for database in options.databases:
                for size in options.sizes:
                    run.features(interfaces, size, database)
            print(f"## Features, by cards in the project\n\n{run.report.feature_table()}\n")
    print(f"{run.report.closing()}\n- As JSON: {json_path}")
    sys.exit(bool(run.report.failed))


if __name__ == "__main__":
    main()
