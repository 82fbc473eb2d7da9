"""Reads the labelled retrieval sets, which are kept outside the repository."""

import gzip
import json
from pathlib import Path
from typing import Any, NamedTuple

LABELLED_SETS = ("locomo", "memdaily-zh", "cmrc-zh", "dupbugs")


class DataSet(NamedTuple):
    name: str
    cards: list[dict[str, Any]]
    queries: list[dict[str, Any]]


def load(folder: Path, name: str) -> DataSet:
    """Read `folder/name`. An unlabelled set has no queries."""
    cards = read_lines(folder / name / "cards.jsonl")
    if not cards:
        raise FileNotFoundError(f"No cards.jsonl or cards.jsonl.gz in {folder / name}")
    return DataSet(name, cards, read_lines(folder / name / "queries.jsonl"))


def read_lines(path: Path) -> list[dict[str, Any]]:
    compressed = path.with_suffix(".jsonl.gz")
    if path.exists():
        content = path.read_bytes()
    elif compressed.exists():
        content = gzip.decompress(compressed.read_bytes())
    else:
        return []
    return [json.loads(line) for line in content.splitlines() if line.strip()]
