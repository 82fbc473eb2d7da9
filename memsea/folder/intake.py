"""Turns new, changed and removed files into queued writes. It never rewrites a file."""

import os
import time
from collections import defaultdict
from functools import cached_property

from memsea.client.store.projection import iso_time
from memsea.core.formats.card_file import file_name, id_from_text
from memsea.core.names import derived_id
from memsea.core.types import Json
from memsea.folder import stale
from memsea.folder.digests import differing, digests_of, overlaid, text_digest
from memsea.folder.drafts import Draft
from memsea.folder.remote import Remote
from memsea.folder.report import Report
from memsea.folder.state import History, Known, Tracked
from memsea.folder.survey import MANY_FILES, Survey
from memsea.folder.writes import Writes


class Intake:
    def __init__(self, remote: Remote, report: Report, found: Survey):
        self.remote = remote
        self.writes = Writes(remote)
        self.state = remote.state
        self.report = report
        self.found = found
        self.strays: list[tuple[str, Draft]] = []  # see `Output.set_aside`
        self._now = time.time()
        self._creates: list[Json] = []
        self._changes: list[tuple[str, str, Json]] = []

    def take_in(self) -> bool:
        """Returns whether anything was queued."""
        for card_id, draft in self.found.changed.items():
            self._take_tracked(card_id, draft)
        for draft in sorted(self.found.new, key=self._claim_order):
            self._take_new(draft)
        for card_id in self.found.missing:
            self._take_removal(card_id)

        self.writes.create(self._creates, queued_at=self._now)
        if self._changes:
            for card_id in self.writes.queue_changes(self._changes):
                self.state.files[card_id].card = b""
        return bool(self._creates or self._changes)

    def _take_tracked(self, card_id: str, draft: Draft) -> None:
        tracked = self.state.files[card_id]
        if not self._clear_line(card_id, draft.name):
            return None
        if (known := self.state.cards.get(card_id)) is None:
            if self.writes.is_lost_in_restore(card_id):
                self.writes.take_back(card_id)  # the file puts it back, with nothing to ask
            return self._create(card_id, draft)
        if known.is_gone:
            return None  # its file is erased next
        is_current = known.digests == tracked.card and known.state == "active"
        edited = draft.changes_from(tracked.file) & draft.changes_from(known.digests)
        is_newer = (tracked.version or 0) < known.version and draft.is_based_on(known)

        if not edited:
            agrees = not draft.differences(known.digests)
            return self._track(card_id, draft, known.digests if agrees else tracked.card)
        if not (is_newer and draft.header.hash) and self._is_stale(card_id, draft, edited):
            return self._track(card_id, draft, b"")
        if is_newer and known.state == "active":  # as from another machine, through git
            return self._edit(card_id, draft, draft.differences(known.digests))
        if is_current and not _is_old(draft, tracked):
            return self._edit(card_id, draft, edited)
        return self._track(card_id, draft, b"")

    def _is_stale(self, card_id: str, draft: Draft, edited: set[str]) -> bool:
        tracked, history = self.state.files[card_id], self.state.histories.get(card_id, History())
        is_noted = any(each.header.version is None for each in history.earlier)
        if tracked.version and not draft.file.version and not is_noted:
            card = self.remote.card(card_id)
            assumed = stale.assumed_history(tracked, card["text"] if card else "")
            if stale.undoes_a_change(assumed, tracked, draft, edited):
                return True
        return stale.undoes_a_change(history, tracked, draft, edited)

    def _take_new(self, draft: Draft) -> None:
        card_id = self._card_of(draft)
        removed = None if card_id in self.state.cards else stale.removed_card_of(self.state, draft)
        if removed and self.state.cards[removed].state == "forgotten":
            self.report.problems.append(
                f"{draft.name}: it holds the text of a card that was forgotten. "
                "Take that out, or rename the file to make it a new card."
            )
            return
        if removed:
            self.strays.append((removed, draft))
            return
        known, tracked = self.state.cards.get(card_id), self.state.files.get(card_id)
        if self._has_file(card_id):
            self.state.copies[os.fsencode(draft.name)] = draft.checksum, card_id
            self.report.notes.append(f"{draft.name} repeats {card_id}. It is a card once edited.")
            return
        if known and known.state == "archived" and tracked and tracked.name is None:
            if not self._clear_line(card_id, draft.name):
                return
            self._changes.append(("restore", card_id, {}))
            known.state = "active"
            self.report.restored += 1
        self.found.missing.discard(card_id)
        if known and known.state != "active":
            self.strays.append((card_id, draft))
        elif tracked:
            tracked.name = os.fsencode(draft.name)
            self._take_tracked(card_id, draft)
        elif known is None:
            self._create(card_id, draft)
        elif not (differences := draft.differences(known.digests)):
            self._track(card_id, draft, known.digests)
        elif draft.is_based_on(known):
            self._edit(card_id, draft, differences)
        else:
            self._track(card_id, draft, b"")

    def _take_removal(self, card_id: str) -> None:
        tracked = self.state.files[card_id]
        name = os.fsdecode(tracked.name or b"")
        if not self._clear_line(card_id, name):
            return
        known = self.state.cards.get(card_id)
        tracked.name = None
        if known is None:
            del self.state.files[card_id]
        elif known.state == "active" and known.digests == tracked.card:
            self._changes.append(("archive", card_id, {}))
            known.state, tracked.is_unsent = "archived", True
            self.report.archived += 1
        elif known.state == "active":
            self.report.notes.append(f"{name} was removed, but its card has changed. It is kept.")

    def _card_of(self, draft: Draft) -> str:
        """The card that a new file stands for, which need not exist yet."""
        if draft.id and not self._has_file(draft.id) and not self._is_renamed_copy(draft):
            return draft.id
        text = text_digest(draft.digests)
        former_id = self.state.former_texts.get(text, "")
        former = self.state.cards.get(former_id)
        if former and former.is_gone:
            return former_id
        for card_id in self.found.missing.intersection(self._by_text[text]):
            return card_id
        equals = [
            card_id
            for card_id in self._by_text[text]
            if (known := self.state.cards.get(card_id))
            and (known.state == "active" or card_id in self.state.files)
            and not draft.differences(known.digests)
        ]
        if equals:
            return min(equals, key=self._has_file)
        if former and former.state != "active":
            return former_id
        if (card_id := self._renamed.get(draft.name, "")) in self.found.missing:
            return card_id
        card_id = id_from_text(draft.content["text"])
        original = self.state.files.get(draft.id or card_id)
        if original and (draft.file.version, draft.digests) in original.past:
            return draft.id or card_id  # an old copy, beside the file that has moved on
        while self._has_file(card_id):
            card_id = derived_id(card_id)
        return card_id

    def _is_renamed_copy(self, draft: Draft) -> bool:
        same_text = self.found.missing.intersection(self._by_text[text_digest(draft.digests)])
        return draft.id not in same_text and any(
            self.state.files[card_id].claimed_id == draft.id for card_id in same_text
        )

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """The new files that are mostly the text of a missing one without an id: its card."""
        removed = self.found.removed(self.state)
        missing = [card_id for card_id in removed if not self.state.files[card_id].claimed_id]
        if not missing or len(missing) >= MANY_FILES:
            return {}
        cards = filter(None, map(self.remote.card, self.state.cards.keys() & missing))
        texts = {card["id"]: stale.word_pairs(card["text"]) for card in cards}
        new = {d.name: stale.word_pairs(d.content["text"]) for d in self.found.new if not d.id}
        renamed = {}
        for card_id, old in sorted(texts.items()):
            likeness = {name: len(old & new[name]) / len(old | new[name]) for name in new}
            if likeness and likeness[name := max(likeness, key=likeness.__getitem__)] >= 0.5:
                renamed[name] = card_id
                del new[name]
        return renamed

    @cached_property
    def _by_text(self) -> dict[bytes, list[str]]:
        cards = defaultdict(list)
        for card_id, known in self.state.cards.items():
            cards[text_digest(known.digests)].append(card_id)
        for card_id in self.found.missing:
            cards[text_digest(self.state.files[card_id].file)].append(card_id)
        return cards

    def _has_file(self, card_id: str) -> bool:
        tracked, known = self.state.files.get(card_id), self.state.cards.get(card_id)
        is_there = tracked and tracked.name and card_id not in self.found.missing
        return bool(is_there and not (known and known.is_gone))

    def _claim_order(self, draft: Draft) -> tuple[bool, bool, bool, int, str]:
        """Of several files with one id, the likeliest original comes first."""
        known = self.state.cards.get(draft.id or "")
        has_usual_name = draft.id and draft.name == file_name({"id": draft.id})
        differs = bool(known and draft.differences(known.digests))
        return not draft.id, not has_usual_name, differs, len(draft.name), draft.name

    def _clear_line(self, card_id: str, name: str) -> bool:
        """A file that has changed again replaces its refused writes, and waits behind others'."""
        if (refused := self.writes.refusal(card_id)) is None:
            return True
        tracked = self.state.files[card_id]
        if not self.writes.is_own_line(card_id):
            self.report.problems.append(
                f"{name}: it waits behind a write that is {refused.status}. See `memsea pending`."
            )
            return False
        made_from = self.writes.take_back(card_id)
        known = self.state.cards.get(card_id)
        # After a restore, a write can be in conflict with a card that has the version it names.
        if known and known.version == made_from and refused.status != "conflict":
            tracked.card = tracked.file = known.digests
        return True

    def _create(self, card_id: str, draft: Draft) -> None:
        # The server keeps this date unless it finds this machine's clock wrong.
        when = draft.content["occurred_at"] or iso_time(self._now)
        content = draft.content | {"occurred_at": when}
        self._creates.append(draft.content | {"id": card_id, "masked": draft.masked})
        known = self.state.cards[card_id] = Known(1, "active", digests_of(content))
        self._by_text[text_digest(known.digests)].append(card_id)
        self.remote.note_queued(card_id)
        self._track(card_id, draft, known.digests)
        self.state.files[card_id].made_card = True
        self.report.created += 1

    def _edit(self, card_id: str, draft: Draft, fields: set[str]) -> None:
        edit = {name: draft.content[name] for name in fields}
        self._changes.append(("edit", card_id, edit | {"masked": sorted(fields & {*draft.masked})}))
        known = self.state.cards[card_id]
        known.digests = overlaid(known.digests, draft.digests, fields)
        self._track(card_id, draft, known.digests)
        self.state.files[card_id].is_unsent = True
        self.report.updated += 1

    def _track(self, card_id: str, draft: Draft, card: bytes) -> None:
        if draft.masked and card:
            self.report.notes.append(
                f"{draft.name}: a secret was masked in its card. The file still holds it."
            )
        if "kind" not in draft.file.fields and "type" in map(str.lower, draft.file.unknown):
            self.report.notes.append(
                f"{draft.name}: its type is none of the kinds, so it is a fact."
            )
        tracked = self.state.files.setdefault(card_id, Tracked())
        tracked.note(draft.name, draft.checksum, draft.header, draft.digests)
        tracked.card = card
        # Its write may be in the outbox from before a crash.
        tracked.is_unsent |= self.state.cards[card_id].line is not None


def _is_old(draft: Draft, tracked: Tracked) -> bool:
    """Edits leave the header's version as it is, so an old file is also known by its content."""
    if draft.file.version not in (None, tracked.version):
        return True
    if tracked.version_hash and draft.header.hash not in ("", tracked.version_hash):
        return True
    # Without a version, going back is only an undo. So is unticking the pin.
    may_undo = tracked.version is None or differing(draft.digests, tracked.file) == {"pinned"}
    return not may_undo and (draft.file.version, draft.digests) in tracked.past
