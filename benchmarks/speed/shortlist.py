"""Compares the index's nearest cards with a full scan. Runs inside Django."""

import time

import numpy as np

from benchmarks.speed.inside import loaded_model
from memory.embedding.backlog import unpack
from memory.models import Store, Vector
from memory.search.index.indexes import current_index
from memory.search.index.project_index import Filters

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
        (shelf,) = index.shelves_for(Filters())
        assert shelf.vectors
        middle, late = np.percentile(shelf.occurred_at.values, [50, 95])
        for name, filters in {
            "no filter": Filters(),
            "one tag": Filters(tags=["rails"]),
            "another tag": Filters(tags=["curl"]),
            "a kind": Filters(kinds=["bugfix"]),
            "a period": Filters(since=middle),
            "a tag, a kind and a period": Filters(["fact"], ["rails"], until=middle),
            "a short period": Filters(since=late),
        }.items():
            allowed = shelf.allowed(filters, time.time())
            chunks = np.isin(owners, shelf.pks.values[allowed]).nonzero()[0]
            kept = []
            for query, scores in zip(asked, cosines, strict=True):
                exact = owners[chunks[np.argpartition(-scores[chunks], TOP)[:TOP]]]
                rows, _ = shelf.vectors.nearest(query, allowed, ASKED)
                kept.append(np.isin(exact, shelf.pks.values[rows]).mean())
            shares[f"{name} ({allowed.mean():.0%} of cards)"] = float(np.mean(kept))
    return shares
