"""Finds the cards of a project that repeat or contradict one another. It writes nothing."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from django.db.models import Q, QuerySet
from django.utils import timezone

from infra.db.paging import pages
from memory.consolidation.candidates import Candidate, candidates
from memory.consolidation.checkpoints import Checkpoint
from memory.consolidation.selection import limit_per_card
from memory.consolidation.snapshot import Snapshot, snapshot_of
from memory.embedding import semantic
from memory.embedding.calibration import Calibration
from memory.models import Card, Proposal, State, Store, Vector, unexpired
from memory.search.arrays import run_starts
from memory.search.index.registry import PAGE_ROWS, current_index
from memsea.core.batching import batched
from memsea.core.judging.claims import Claim, read_claim
from memsea.core.judging.verdicts import PairType, Verdict, judge
from memsea.core.text.statements import statement_key
from memsea.core.text.terms import is_cjk

_CARDS_PER_READ = 500
_LEAST_TRUST = 0.8


class CardVersion(NamedTuple):
    pk: int
    version: int


class Pair(NamedTuple):
    first: CardVersion
    second: CardVersion
    type: PairType
    score: float


class Findings(NamedTuple):
    examined: int
    same: list[list[CardVersion]]
    """Groups with equal statement keys, each from its newest card to its oldest."""
    close: list[Pair]
    """Best first. Only the newest card of a group appears here."""


def find_pairs(
    store: Store,
    model: semantic.Model | None,
    *,
    after_change: int,
    after_vector: int,
    threshold: float,
    checkpoint: Checkpoint,
) -> Findings:
    """Find the groups and pairs with a card whose change or vector is past the given numbers."""
    cards = Card.objects.filter(store=store)
    fresh_pks = list(_pks_after(cards, "change", after_change, checkpoint))
    if model:
        vectors = Vector.objects.filter(store=store)
        fresh_pks += _pks_after(vectors, "sequence", after_vector, checkpoint)
    snapshot = None
    if fresh_pks:
        with current_index(store, model, checkpoint) as index:
            snapshot = snapshot_of(index)
    if snapshot is None:
        return Findings(0, [], [])
    fresh = snapshot.in_recall & np.isin(snapshot.pks, fresh_pks)
    due = fresh | np.isin(snapshot.pks, _cards_of_closed_proposals(store, after_change))
    leaders, groups = _group_by_statement(snapshot, due)
    close = []
    if len(rows := (due & leaders).nonzero()[0]):
        batches = candidates(snapshot, rows, leaders, checkpoint)
        kept = limit_per_card(_judged(batches, snapshot.calibration, checkpoint), threshold)
        close = [Pair(one, other, verdict.type, verdict.score) for one, other, verdict in kept]
    return Findings(int(fresh.sum()), _regroup_by_text(groups, checkpoint), close)


def _pks_after(rows: QuerySet, counter: str, after: int, checkpoint: Checkpoint) -> Iterator[int]:
    for page in pages(rows, counter, "pk", size=PAGE_ROWS, after=after):
        yield from (pk for _, pk in page)
        checkpoint()


def _cards_of_closed_proposals(store: Store, after_change: int) -> list[int]:
    """Cards whose proposal has just closed. It may have displaced another pair of theirs."""
    statuses = Proposal.Status.APPLIED, Proposal.Status.OUTDATED
    ended = Proposal.objects.filter(store=store, status__in=statuses)
    lately = Q(first__change__gt=after_change) | Q(second__change__gt=after_change)
    return [pk for pair in ended.filter(lately).values_list("first", "second") for pk in pair]


def _group_by_statement(snapshot: Snapshot, fresh: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Which rows lead their group, and the cards of groups with a fresh member, newest first."""
    rows = snapshot.in_recall.nonzero()[0]
    keys = -snapshot.pks[rows], -snapshot.occurred_at[rows], snapshot.statement_hashes[rows]
    rows = rows[np.lexsort(keys)]
    starts = run_starts(snapshot.statement_hashes[rows])
    sizes = np.diff(starts, append=len(rows))
    leaders = np.zeros_like(fresh)
    leaders[rows[starts]] = True
    wanted = (sizes > 1) & np.logical_or.reduceat(fresh[rows], starts)
    return leaders, snapshot.pks[rows[wanted.repeat(sizes)]].tolist()


def _regroup_by_text(pks: list[int], checkpoint: Checkpoint) -> list[list[CardVersion]]:
    """Group the cards by their current text, since the index holds only hashes and may lag."""
    groups = defaultdict(list)
    for seen, title, text in _read(pks, checkpoint):
        groups[statement_key(title), statement_key(text)].append(seen)
    return [group for group in groups.values() if len(group) > 1]


def _judged(
    batches: Iterable[list[Candidate]], calibration: Calibration | None, checkpoint: Checkpoint
) -> Iterator[tuple[CardVersion, CardVersion, Verdict]]:
    for batch in batches:
        pks = {pk for first, second, _ in batch for pk in (first, second)}
        cards = _read(pks, checkpoint)
        read = {seen.pk: (seen, read_claim(text, title)) for seen, title, text in cards}
        for first, second, cosine in batch:
            if first in read and second in read:
                (one, claim), (other, other_claim) = read[first], read[second]
                trusted = not math.isnan(cosine) and _model_reads(calibration, claim, other_claim)
                yield one, other, judge(claim, other_claim, cosine if trusted else None)
                checkpoint()


def _model_reads(calibration: Calibration | None, *claims: Claim) -> bool:
    """Whether the model reads both cards' languages. If not, it finds all such text alike."""
    ours, theirs = (int(any(map(is_cjk, claim.words[:8]))) for claim in claims)
    return calibration is not None and calibration.trusts[ours, theirs] > _LEAST_TRUST


def _read(pks: Iterable[int], checkpoint: Checkpoint) -> Iterator[tuple[CardVersion, str, str]]:
    """The title and text of those cards that still take part, in the order given."""
    for batch in batched(pks, _CARDS_PER_READ):
        cards = Card.objects.filter(unexpired(timezone.now()), pk__in=batch, state=State.ACTIVE)
        fields = "pk", "version", "current__title", "current__text"
        rows = {row[0]: row for row in cards.exclude(kind="message").values_list(*fields)}
        for pk, version, title, text in (rows[pk] for pk in batch if pk in rows):
            yield CardVersion(pk, version), title, text
            checkpoint()
