"""Features that follow from a first ranking: a second hop from its leaders."""

from dataclasses import dataclass

import numpy as np

from memory.search.arrays import locate, run_starts, softmax
from memory.search.ranking.candidates import Candidates, rarity
from memory.search.ranking.matches import Matches
from memory.search.ranking.threads import Threads
from memory.search.ranking.word_features import Features

_RARE = 0.6
# A link is worth no more than this, and a card has it with itself. So a near copy of the
# leader gains no more than the leader does.
_FULL_LINK = 0.3
_RESTATING_OVERLAP = 0.49
# How far apart two cards' logits may be while they count as equal. It is further if both hold every
# term, as what then divides them is mostly the model's taste for one answer over another.
_EQUAL_MATCH_MARGIN = 1.0
_FULL_MATCH_MARGIN = 3.0
_RESTATED_GAP = 0.01


@dataclass(frozen=True, eq=False)
class Links:
    strength: np.ndarray
    """Candidates by candidates: how far they share rare terms that the query does not have."""
    alike: tuple[np.ndarray, np.ndarray]
    """The older and the newer card of each pair that has half its terms in common."""
    detail: np.ndarray
    """How many rare terms each one has, on a log scale."""


def find_links(candidates: Candidates, matches: Matches) -> Links:
    count, shelf = len(matches.lengths), candidates.shelf
    keys = matches.codes.astype(np.int64) << 16 | np.arange(count).repeat(matches.lengths)
    keys.sort()
    keys = keys[run_starts(keys)]
    codes, owners = (keys >> 16).astype(np.uint32), keys & 0xFFFF
    starts = run_starts(codes)
    holders = np.append(starts[1:], len(codes))[: len(starts)] - starts
    vocabulary = codes[starts]

    rarities = rarity(shelf.keywords.frequencies(vocabulary), shelf.size)
    detail = np.log1p(np.bincount(owners, (rarities > _RARE).repeat(holders), count))
    weights = rarities**4
    weights[locate(vocabulary, candidates.query.codes)[0]] = 0
    norms = np.sqrt(np.bincount(owners, weights.repeat(holders), count) + 1e-9, dtype=np.float32)
    sizes = np.sqrt(np.bincount(owners, minlength=count) + 1e-9, dtype=np.float32)

    shared = holders > 1
    held = np.zeros((np.count_nonzero(shared), count), np.float32)
    held[np.arange(len(held)).repeat(holders[shared]), owners[shared.repeat(holders)]] = 1
    strength = (held.T * weights[shared].astype(np.float32)) @ held / (norms * norms[:, None])
    np.fill_diagonal(strength, _FULL_LINK)
    older, newer = (held.T @ held > _RESTATING_OVERLAP * sizes * sizes[:, None]).nonzero()
    alike = older[older < newer], newer[older < newer]
    return Links(np.minimum(strength, _FULL_LINK), alike, detail)


def feedback_features(
    logits: np.ndarray,
    links: Links,
    threads: Threads,
    matches: Matches,
    term_weights: np.ndarray,
) -> Features:
    belief = softmax(logits)
    unmet = term_weights * (1 - belief @ matches.held)
    supplies = matches.held @ unmet / (unmet.sum() + 0.1 * term_weights.sum() + 1e-9)
    from_thread = np.maximum(threads.together @ belief - belief, 0)
    return {
        "linked_to_leaders": np.sqrt(links.strength @ belief),
        "terms_leaders_lack": supplies,
        "thread_support": np.sqrt(from_thread + 1e-4) * threads.reliance,
    }


def restated_later(
    logits: np.ndarray, links: Links, matches: Matches, coverage: np.ndarray
) -> np.ndarray:
    """How far each card must drop to trail the newer cards that restate it and match as well."""
    older, newer = links.alike
    leads = logits[older] - logits[newer]
    equal = (
        matches.held[older].any(axis=1)
        & (matches.held[older] == matches.held[newer]).all(axis=1)
        & (matches.pair_counts[older] <= matches.pair_counts[newer])
        & (leads < np.where(coverage[older] > 0.99, _FULL_MATCH_MARGIN, _EQUAL_MATCH_MARGIN))
    )
    drops = np.zeros(len(logits))
    # Newest first, so that a card also trails those which have dropped themselves.
    pairs = zip(older[equal].tolist(), newer[equal].tolist(), leads[equal].tolist(), strict=True)
    for old, new, lead in reversed(list(pairs)):
        drops[old] = max(drops[old], lead + drops[new] + _RESTATED_GAP)
    return drops
