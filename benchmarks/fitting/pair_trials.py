"""Turns labelled pairs and distinct cards into the candidates that consolidation would judge."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import datasets
from benchmarks.loading import projects_of
from benchmarks.pair_sets import LabelledPair, agent_pairs, load_pairs
from memory.consolidation.candidates import candidates
from memory.consolidation.snapshot import snapshot_of
from memory.embedding.calibration import calibrate
from memory.embedding.encoder import Encoder
from memory.search.index.partition import IndexedCard
from memory.search.index.project_index import ProjectIndex
from memsea.core.judging.claims import read_claim
from memsea.core.judging.features import PairFeatures, pair_features

UNLABELLED = ""


class Judged(NamedTuple):
    first: str
    second: str
    pair_features: PairFeatures
    cosine: float
    label: str


class Trial(NamedTuple):
    """One project. A set's projects alternate between two halves."""

    set_name: str
    half: int
    size: int
    pairs: Sequence[LabelledPair]
    candidates: list[Judged]


def run_trials(data: Path, encoder: Encoder) -> Iterator[Trial]:
    pair_sets = {name: load_pairs(data, name) for name in ("pawsx-zh", "sick-en")}
    pair_sets["agent-pairs"] = agent_pairs("fitted")
    for name, pairs in pair_sets.items():
        for half in 0, 1:
            yield _pair_trial(name, half, pairs[half::2], encoder)
            headed = [_with_heading(pair) for pair in pairs[half::2][:200]]
            yield _pair_trial(f"{name}, headed", half, headed, encoder)
    yield _pair_trial("agent-pairs, unseen", 0, agent_pairs("unseen"), encoder)

    sets = [datasets.load(data, name) for name in datasets.LABELLED_SETS]
    for data_set in *sets, datasets.load(Path(__file__).parent, "agent-notes"):
        for position, project in enumerate(projects_of(data_set)):
            texts = list(dict.fromkeys(card["text"] for card in project.cards))
            yield Trial(data_set.name, position % 2, len(texts), [], _judged(texts, {}, encoder))


def _with_heading(pair: LabelledPair) -> LabelledPair:
    """Only the distinct cards come with headings, and the fit must not learn to go by that."""
    heading = " ".join(pair.a.split()[:2]) if pair.a.isascii() else pair.a[:4]
    return pair._replace(a=f"{heading}: {pair.a}", b=f"{heading}: {pair.b}")


def _pair_trial(name: str, half: int, pairs: Sequence[LabelledPair], encoder: Encoder) -> Trial:
    texts = list(dict.fromkeys(text for pair in pairs for text in (pair.a, pair.b)))
    labels = {frozenset((pair.a, pair.b)): pair.label for pair in pairs}
    return Trial(name, half, len(texts), pairs, _judged(texts, labels, encoder))


def _judged(texts: list[str], labels: dict[frozenset[str], str], encoder: Encoder) -> list[Judged]:
    index = ProjectIndex(calibrate(encoder))
    index.put(
        IndexedCard(pk, text, "", [], "fact", False, "", "", 0, None)
        for pk, text in enumerate(texts)
    )
    index.put_vectors(enumerate(encoder.encode_cards(texts)))
    snapshot, claims = snapshot_of(index), [read_claim(text) for text in texts]
    found = candidates(snapshot, np.arange(len(texts)), snapshot.in_recall, lambda: None)
    return [
        Judged(
            *(texts[first], texts[second], pair_features(claims[first], claims[second]), cosine),
            labels.get(frozenset((texts[first], texts[second])), UNLABELLED),
        )
        for first, second, cosine in chain.from_iterable(found)
    ]
