"""A project index with the shorthand that ranking tests need."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from benchmarks.datasets import load
from memory.embedding.calibration import calibrate
from memory.search.index.partition import IndexedCard
from memory.search.index.project_index import ProjectIndex
from memory.search.query.analysis import parse_query
from memory.search.ranking.ranker import rank
from memsea.core.filters import CardFilter

DAY = 86_400
NOW = datetime(2026, 3, 18, 12, tzinfo=UTC).timestamp()  # A Wednesday.
THRESHOLD = 0.25
FLOOR = load(Path(__file__).parent, "quality-floor")
UNRELATED = [
    "The office plants are watered on Mondays.",
    "Invoices are numbered by year and customer.",
    "会议室的投影仪需要用转接头。",
    "The logo may not be stretched or recoloured.",
]


def card(pk, text, **fields):
    return IndexedCard(pk, text, "", (), "fact", False, "", "", NOW - 60, None)._replace(**fields)


class RememberingEncoder:
    """The real model, asked only once for each text."""

    def __init__(self, encoder):
        self.space, self.folder, self.dimensions = encoder.space, encoder.folder, encoder.dimensions
        self.encode_query = cache(encoder.encode_query)
        self._encode_card = cache(lambda text: encoder.encode_cards([text])[0])

    def encode_cards(self, texts):
        return list(map(self._encode_card, texts))


class Store:
    def __init__(self, encoder):
        self.encoder = encoder
        self.index = ProjectIndex(calibrate(encoder) if encoder else None)
        self._last_pk = 0

    def add(self, text, *, embedded=True, **fields):
        self._last_pk += 1
        self.index.put([card(self._last_pk, text, **fields)])
        if self.encoder and embedded:
            self.index.put_vectors([(self._last_pk, self.encoder.encode_cards([text])[0])])
        return self._last_pk

    def add_all(self, texts, **fields):
        return [self.add(text, **fields) for text in texts]

    def hits(self, text, *, now=NOW, limit=10, half_life_days=180, explain=False, **filters):
        return rank(
            self.index,
            parse_query(text, encoder=self.encoder, now=now, time_zone="UTC"),
            filters=CardFilter(**filters),
            limit=limit,
            half_life_days=half_life_days,
            explain=explain,
        )

    def found(self, text, **options):
        return [hit.pk for hit in self.hits(text, **options)]

    def injected(self, text, **options):
        return [hit.pk for hit in self.hits(text, limit=5, **options) if hit.score >= THRESHOLD]
