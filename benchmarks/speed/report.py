"""Figures with their verdicts, as Markdown and as JSON."""

import os
import platform
import re
import sqlite3
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from benchmarks.speed.work import REPOSITORY

TARGET_COLUMNS = "Measure", "Memsea", "Reference", "Ratio", "Must", "Aim"


@dataclass
class Figure:
    """`must` and `aim` bound the ratio, or without a reference the figure itself."""

    name: str
    ours: float
    unit: str
    reference: float | None = None
    against: str = ""
    must: float | None = None
    aim: float | None = None
    bound: Literal["at most", "at least", "faster"] = "at most"

    @property
    def ratio(self) -> float | None:
        if self.reference is None:
            return None
        return self.reference / self.ours if self.bound == "faster" else self.ours / self.reference

    def meets(self, limit: float | None) -> bool | None:
        if limit is None:
            return None
        value = self.ours if self.ratio is None else self.ratio
        return bool(value <= limit if self.bound == "at most" else value >= limit)

    def cells(self) -> list[str]:
        cells = [self.name, quantity(self.ours, self.unit), "", ""]
        if self.reference is not None:
            faster = " faster" if self.bound == "faster" else ""
            cells[2] = f"{quantity(self.reference, self.unit)}, {self.against}"
            cells[3] = f"{self.ratio:.2f}×{faster}"
        return [*cells, self._verdict(self.must), self._verdict(self.aim)]

    def as_json(self) -> dict[str, Any]:
        verdicts = {"meets_must": self.meets(self.must), "meets_aim": self.meets(self.aim)}
        return asdict(self) | {"ratio": self.ratio} | verdicts

    def _verdict(self, limit: float | None) -> str:
        if limit is None:
            return ""
        sign = "≤" if self.bound == "at most" else "≥"
        unit = f" {self.unit}" if self.reference is None else "×"
        return f"{sign} {limit:g}{unit}: {'met' if self.meets(limit) else '**missed**'}"


@dataclass
class Cell:
    """One feature, through one interface, on one store."""

    feature: str
    interface: str
    size: int
    database: str
    milliseconds: float | None = None
    samples: int = 0


@dataclass
class Report:
    machine: str
    figures: dict[str, list[Figure]] = field(default_factory=dict)
    cells: list[Cell] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    reused: list[str] = field(default_factory=list)
    built: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        figures = {row: [each.as_json() for each in found] for row, found in self.figures.items()}
        return asdict(self) | {"figures": figures}

    def feature_table(self) -> str:
        stores = list(dict.fromkeys((cell.size, cell.database) for cell in self.cells))
        rows: dict[tuple[str, str], list[str]] = {}
        for cell in self.cells:
            row = rows.setdefault((cell.interface, cell.feature), [""] * len(stores))
            shown = "**failed**" if cell.milliseconds is None else quantity(cell.milliseconds, "ms")
            row[stores.index((cell.size, cell.database))] = shown
        columns = [f"{size:,} on {database}" for size, database in stores]
        body = [table_row([*names, *row]) for names, row in rows.items()]
        return "\n".join([table_head(["Interface", "Feature", *columns]), *body])

    def closing(self) -> str:
        missed = [
            figure.name
            for figures in self.figures.values()
            for figure in figures
            if figure.meets(figure.must) is False
        ]
        notes = {
            "Missed a must": missed,
            "Failed": [f"{name} ({cause})" for name, cause in self.failed.items()],
            "Skipped": [f"{name} ({cause})" for name, cause in self.skipped.items()],
            "Reused, and never timed": self.reused,
            "Prepared in this run": self.built,
            "Seconds taken": [f"{name} {seconds:.0f}" for name, seconds in self.seconds.items()],
        }
        return "\n".join(f"- {name}: {'; '.join(items)}" for name, items in notes.items() if items)


def quantity(value: float, unit: str) -> str:
    if unit == "ms" and value >= 1000:
        value, unit = value / 1000, "s"
    if unit == "%":
        return f"{value:.2f} %"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.1f} {unit}"


def table_row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def table_head(columns: Sequence[str]) -> str:
    return f"{table_row(columns)}\n|{'---|' * len(columns)}"


def describe_machine() -> str:
    details = Path("/proc/cpuinfo").read_text(encoding="utf-8")
    named = re.search(r"model name\s*: (.+)", details)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    commit = subprocess.run(
        ["git", "describe", "--always", "--dirty"], cwd=REPOSITORY, capture_output=True, text=True
    ).stdout.strip()
    return (
        f"{len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()}, "
        f"{memory:.0f} GB, Linux {platform.release()}, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}. Commit {commit}. "
        f"Load average at the start: {os.getloadavg()[0]:.1f}."
    )
