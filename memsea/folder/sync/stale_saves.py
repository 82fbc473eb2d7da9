"""Detects a stale save: one made from what a file held before Memsea replaced or removed it.

A header's version tells that exactly. Without one, the text is compared with the earlier and the
later text, through hashes of their word pairs.
"""

import itertools
import os
import re
from zlib import crc32

from memsea.client.types import Card
from memsea.folder.digests import Digests, changed_fields, digest, digest_of_text
from memsea.folder.markdown import ParsedFile
from memsea.folder.state import FileHistory, FormerFile, State, TrackedFile

MAX_FORMER_FILES = 4  # of each sort: with a version hash, and without

# Thai, Chinese and Japanese have no spaces, so there each character counts as a word.
_WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\S|\n")
_HASH_BYTES = 4


def word_pairs(text: str) -> set[bytes]:
    pairs = itertools.pairwise(["\n", *_WORD.findall(text), "\n"])
    return {crc32(" ".join(pair).encode()).to_bytes(_HASH_BYTES) for pair in pairs}


def _overlap(part: set[bytes], whole: set[bytes]) -> float:
    """How much of `part` is in `whole`."""
    return len(part & whole) / len(part) if part else 1


def record_former(state: State, card_id: str, old: ParsedFile, *, is_conflict: bool) -> None:
    """Remember a file that Memsea has just replaced or removed. An editor may still show it."""
    history = state.histories.setdefault(card_id, FileHistory())
    if is_conflict and any(each.header == old.header for each in history.earlier):
        return  # it was made from that one, and its own text would only blur the comparison
    pairs = b"".join(word_pairs(old.content["text"]))
    history.earlier.append(FormerFile(old.header, old.digests, pairs, is_conflict))
    alike = [each for each in history.earlier if bool(each.header.hash) == bool(old.header.hash)]
    if len(alike) > MAX_FORMER_FILES:
        history.earlier.remove(alike[0])


def record_written(state: State, card: Card, before: Digests = b"") -> None:
    """Record a card's newly written file. `before` is the card as its previous file had it."""
    if history := state.histories.get(card["id"]):
        history.written = b"".join(word_pairs(card["text"]))
        before = before or history.earlier[-1].digests
        changed = changed_fields(before, state.cards[card["id"]].digests)
        for each in history.earlier:
            each.changed |= changed


def undoes_a_change(
    history: FileHistory, tracked: TrackedFile, parsed: ParsedFile, edited: set[str]
) -> bool:
    """Whether the save may lack what was changed elsewhere, in a field that it would set."""
    if parsed.header.hash and parsed.header == tracked.header:
        return False
    for earlier in history.earlier:
        if parsed.header.version not in (None, earlier.header.version):
            continue
        # The header has gone back to what it was, so the rest has probably done so too.
        is_suspect = parsed.header == earlier.header != tracked.header
        fields = edited & earlier.changed
        unchanged = fields - changed_fields(parsed.digests, earlier.digests)
        reverted = fields if is_suspect else unchanged
        if reverted - {"text"}:
            return True
        if "text" in fields:
            old, new = _split(earlier.pairs), _split(history.written)
            saved = word_pairs(parsed.content["text"])
            if is_suspect and not _has_change(old, new, saved, earlier):
                return True
            if not is_suspect and _is_nearer_to_old(old, new, saved):
                return True
    return False


def assumed_history(tracked: TrackedFile, text: str) -> FileHistory:
    """Guess the history of a file that got its version through git, a crash or 0.2.0."""
    header = tracked.header._replace(version=None, hash="")
    current = tracked.file_digests
    earlier = [
        FormerFile(header._replace(id=card_id), file, b"", changed=changed_fields(file, current))
        for version, file in tracked.past
        if version is None
        for card_id in {None, header.id}
    ]
    return FileHistory(earlier, b"".join(word_pairs(text)))


def removed_card_of(state: State, parsed: ParsedFile) -> str | None:
    """The card whose file had this name and much of this text, until Memsea removed it."""
    card_id = state.former_names.get(digest(os.fsencode(parsed.name)), "")
    if (remote_card := state.cards.get(card_id)) is None:
        return None
    if remote_card.state == "forgotten":
        # Only hashes of whole texts are left, which can show lines added at either end.
        lines = parsed.content["text"].split("\n")
        parts = (part for n in range(1, len(lines)) for part in (lines[:n], lines[n:]))
        texts = (digest_of_text("\n".join(part).strip("\n").rstrip()) for part in parts)
        return card_id if card_id in map(state.former_texts.get, texts) else None
    saved, history = word_pairs(parsed.content["text"]), state.histories.get(card_id, FileHistory())
    is_similar = any(_overlap(_split(each.pairs), saved) >= 0.5 for each in history.earlier)
    return card_id if is_similar else None


def _has_change(old: set[bytes], new: set[bytes], saved: set[bytes], earlier: FormerFile) -> bool:
    """Whether the saved text clearly holds the change from the old one to the new."""
    added, removed = new - old, old - new
    if removed & saved:  # in a file that was in conflict, those may be its author's own words
        return earlier.is_conflict and bool(added) and added <= saved
    return _overlap(added, saved) > 0.5 if removed else bool(added) and added <= saved


def _is_nearer_to_old(old: set[bytes], new: set[bytes], saved: set[bytes]) -> bool:
    return len(saved ^ old) < len(saved ^ new) and _overlap(old, saved) >= 0.5


def _split(pairs: bytes) -> set[bytes]:
    return {pairs[start : start + _HASH_BYTES] for start in range(0, len(pairs), _HASH_BYTES)}
