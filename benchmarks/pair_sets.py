"""Reads sets of labelled pairs of texts."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.datasets import read_lines

PAIR_SETS = ("pawsx-zh", "sick-en", "ocnli-zh")
AGENT_PAIRS = Path(__file__).with_name("fitting") / "agent-pairs"


class LabelledPair(NamedTuple):
    label: str
    a: str
    b: str
    relatedness: float | None = None


def load_pairs(data: Path, name: str) -> list[LabelledPair]:
    return [LabelledPair(**line) for line in read_lines(data / "pairs" / f"{name}.jsonl")]


def agent_pairs(name: str) -> list[LabelledPair]:
    """Model-written and model-labelled: `fitted`, or `unseen`, which no weight is fitted on."""
    lines = (AGENT_PAIRS / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return [LabelledPair(*line.split("\t")) for line in lines]
