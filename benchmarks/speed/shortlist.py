"""Compares the index's nearest cards with a full scan. Runs inside Django."""

import time
from datetime import UTC, datetime

import numpy as np

from benchmarks.speed.inside import loaded_model
from memory.embedding.backlog import unpack
from memory.models import Store, Vector
from memory.search.index.registry import current_index
from memsea.core.filters import CardFilter

TOP = 10
# More than the top, so that two near ties that trade places at 8 bits are not counted as a loss.
ASKED = 20


def kept_shares(queries: list[str]) -> dict[str, float]:
    model, store = loaded_model(), Store.objects.latest("last_change")
    encoder, calibration = model.encoder, model.calibration
    stored = {
        pk: unpack(data, encoder.dimensions)
        for pk, data in Vector.objects.filter(store=store).values_list("pk", "data")
    }
    owners = np.repeat(list(stored), list(map(len, stored.values())))
    asked = np.array([calibration.centre_query(encoder.encode_query(text)) for text in queries])
    cosines = asked @ calibration.centre_cards(np.concatenate(list(stored.values()))).T

    shares = {}
    with current_index(store, model) as index:
        (partition,) = index.partitions_for(CardFilter())
        assert partition.vectors
        seconds = np.percentile(partition.occurred_at.values, [50, 95])
        middle, late = (datetime.fromtimestamp(each, UTC) for each in seconds)
        for name, filters in {
            "no filter": CardFilter(),
            "one tag": CardFilter(tags=["rails"]),
            "another tag": CardFilter(tags=["curl"]),
            "a kind": CardFilter(kinds=["bugfix"]),
            "a period": CardFilter(since=middle),
            "a tag, a kind and a period": CardFilter(kinds=["fact"], tags=["rails"], until=middle),
            "a short period": CardFilter(since=late),
        }.items():
            allowed = partition.allowed(filters, time.time())
            chunks = np.isin(owners, partition.pks.values[allowed]).nonzero()[0]
            kept = []
            for query, scores in zip(asked, cosines, strict=True):
                exact = owners[chunks[np.argpartition(-scores[chunks], TOP)[:TOP]]]
                rows, _ = partition.vectors.nearest(query, allowed, ASKED)
                kept.append(np.isin(exact, partition.pks.values[rows]).mean())
            shares[f"{name} ({allowed.mean():.0%} of cards)"] = float(np.mean(kept))
    return shares
