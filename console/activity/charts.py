"""Turns counts into the shapes of charts. Lengths are percentages, as SVG attributes take them."""

import itertools
from collections import Counter
from typing import Any, NamedTuple

from django.utils.dateformat import format as format_date

from console.activity.counts import CardCounts
from memory.labels import KIND_LABELS

MAX_BARS = 8
_AXIS_LABELS = 4
_DATE_FORMATS = {"day": "Y-m-d", "week": "Y-m-d", "month": "Y-m", "year": "Y"}


class Bar(NamedTuple):
    name: str
    label: Any
    cards: int
    width: str


class Block(NamedTuple):
    kind: str
    y: str
    height: str


class Column(NamedTuple):
    label: str
    cards: int
    kinds: list[int]
    blocks: list[Block]
    is_marked: bool


class Timeline(NamedTuple):
    unit: str
    top: int
    middle: int
    kinds: dict[str, Any]
    columns: list[Column]


def bars(counts: Counter[str], labels: dict[str, Any]) -> list[Bar]:
    largest = max(counts.values(), default=0)
    return [
        Bar(name, labels.get(name, name), cards, _percent(max(cards / largest, 0.01)))
        for name, cards in counts.most_common(MAX_BARS)
    ]


def timeline(counts: CardCounts) -> Timeline:
    top = _round_up(max(period.total() for period in counts.periods.values()))
    kinds = {kind: KIND_LABELS[kind] for kind, _ in counts.kinds.most_common()}
    stride = -(-len(counts.periods) // _AXIS_LABELS)
    columns = []
    for number, (start, period) in enumerate(counts.periods.items()):
        sizes = [period[kind] for kind in kinds]
        blocks = [
            Block(kind, _percent(1 - reached / top), _percent(size / top))
            for kind, size, reached in zip(kinds, sizes, itertools.accumulate(sizes), strict=True)
            if size
        ]
        label = format_date(start, _DATE_FORMATS[counts.unit])
        is_marked = (len(counts.periods) - 1 - number) % stride == 0
        columns.append(Column(label, period.total(), sizes, blocks, is_marked))
    return Timeline(counts.unit, top, top // 2, kinds, columns)


def _round_up(count: int) -> int:
    """To a round number whose half is whole too."""
    steps = (step * 10**power for power in itertools.count() for step in (2, 4, 6, 8, 10, 12, 16))
    return next(step for step in steps if step >= count)


def _percent(share: float) -> str:
    return f"{share:.2%}"
