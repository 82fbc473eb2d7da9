"""Builds a map's JSON. It holds no translated text, so one serves every language."""

from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from console.sea import layout
from console.sea.sample import MapCard, Sample
from memsea.core.names import KINDS

MIN_VECTORS = 3
SUMMARY_CHARS = 140


class Region(Struct):
    basis: Literal["meaning", "kind", "waiting"]
    words: list[str]
    x: float
    y: float
    radius: float


class Node(Struct, array_like=True):
    key: str
    kind: str
    pinned: bool
    summary: str
    region: int
    x: float
    y: float


class Chart(Struct):
    total: int
    regions: list[Region] = []
    cards: list[Node] = []
    # Two positions in `cards` and their similarity, strongest first.
    links: list[tuple[int, int, float]] = []


class _Group(NamedTuple):
    basis: Literal["meaning", "kind", "waiting"]
    words: list[str]
    cards: list[MapCard]
    offsets: np.ndarray
    direction: np.ndarray


def draw_chart(sample: Sample) -> Chart:
    chart = Chart(sample.total)
    if sum(card.vector is not None for card in sample.cards) >= MIN_VECTORS:
        groups, chart.links = _by_meaning(sample.cards)
    else:
        groups = _by_kind(sample.cards)
    if not groups:
        return chart

    radii = layout.radius_for(np.array([len(group.cards) for group in groups]))
    centres = layout.pack(np.array([group.direction for group in groups]), radii)
    for number, (group, centre, radius) in enumerate(zip(groups, centres, radii, strict=True)):
        chart.regions.append(Region(group.basis, group.words, *_rounded([*centre, radius])))
        chart.cards += [
            Node(card.key, card.kind, card.pinned, _summary(card), number, x, y)
            for card, (x, y) in zip(group.cards, _rounded(group.offsets + centre), strict=True)
        ]
    return chart


def _by_kind(cards: list[MapCard]) -> list[_Group]:
    kinds = [found for kind in KINDS if (found := [card for card in cards if card.kind == kind])]
    kinds.sort(key=len, reverse=True)
    return [
        _Group("kind", [], members, layout.spiral(len(members)), direction)
        for members, direction in zip(kinds, layout.spiral(len(kinds)), strict=True)
    ]


def _by_meaning(cards: list[MapCard]) -> tuple[list[_Group], list[tuple[int, int, float]]]:
    # A plain install has neither vectors nor the libraries that these import.
    from console.sea import clustering, naming

    embedded = [card for card in cards if card.vector is not None]
    vectors = np.array([card.vector for card in embedded])
    regions, links = clustering.find_regions(vectors), clustering.find_links(vectors)
    offsets = clustering.arrange(vectors, regions, links)
    directions = clustering.project(np.array([vectors[rows].mean(axis=0) for rows in regions]))
    members = [[embedded[row] for row in rows] for rows in regions]
    names = naming.name_regions(members)
    groups = [
        _Group("meaning", names[number], members[number], offsets[rows], directions[number])
        for number, rows in enumerate(regions)
    ]
    if waiting := [card for card in cards if card.vector is None]:
        waiting.sort(key=lambda card: KINDS.index(card.kind))
        beside = np.array([directions[:, 0].max() * 1.5, 0])
        groups.append(_Group("waiting", [], waiting, layout.spiral(len(waiting)), beside))

    ends = np.argsort(np.concatenate(regions))[links.ends].tolist()
    similarities = _rounded(links.similarities, digits=3)
    return groups, [(*pair, each) for pair, each in zip(ends, similarities, strict=True)]


def _summary(card: MapCard) -> str:
    text = " ".join(" — ".join(filter(None, [card.title, card.opening])).split())
    return text if len(text) <= SUMMARY_CHARS else f"{text[: SUMMARY_CHARS - 1].rstrip()}…"


def _rounded(values: np.ndarray | list[float], digits: int = 2) -> list:
    return np.asarray(values, float).round(digits).tolist()
