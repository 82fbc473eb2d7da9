"""Makes a store larger than the corpus, in SQL: a load would take ten times as long."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

_NOISE = 0.15  # of a vector's length, which leaves a cosine of 0.99 with the original

# How each copy's row differs. `:shift` is the number of cards that come before the copy.
_CHANGES = {
    "memory_card": {
        "id": "id + :shift",
        "key": "printf('%012d', key + :shift)",
        "change": "change + :shift",
        "content_digest": "lower(hex(randomblob(16)))",
    },
    "memory_revision": {"id": "NULL", "card_id": "card_id + :shift", "text": ":mark || text"},
    "memory_facet": {"id": "NULL", "card_id": "card_id + :shift"},
    "memory_vector": {
        "card_id": "card_id + :shift",
        "sequence": "sequence + :shift",
        "data": "with_noise(data)",
    },
}


def repeat_cards(path: Path, times: int) -> None:
    """Each copy's texts get a word of their own, and its vectors are moved a little."""
    chance = np.random.default_rng(0)

    def with_noise(data: bytes) -> bytes:
        vector = np.frombuffer(data, "<f2").astype(np.float32)
        noise = chance.standard_normal(len(vector), np.float32) * _NOISE * vector.std()
        return ((vector + noise) / np.hypot(1, _NOISE)).astype("<f2").tobytes()

    with closing(sqlite3.connect(path)) as database:
        database.create_function("with_noise", 1, with_noise)
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000000")
        (size,) = database.execute("SELECT last_change FROM memory_store").fetchone()
        for table, changes in _CHANGES.items():
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changes.get(column, column) for column in columns)
            card = "card_id" if "card_id" in columns else "id"
            for copy in range(1, times):
                database.execute(
                    f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {card} <= :size",
                    {"size": size, "shift": copy * size, "mark": f"branch{copy}: "},
                )
        database.execute(
            "UPDATE memory_store SET last_change = :all, last_vector = :all", {"all": size * times}
        )
        database.commit()
