"""Turns new, changed and removed files into queued writes. It never rewrites a file."""

import os
import time
from collections import defaultdict
from functools import cached_property

from memsea.client.store.projection import iso_time
from memsea.core.formats.card_file import file_name, id_from_text
from memsea.core.names import derived_id
from memsea.core.types import Json
from memsea.folder.digests import differing, digests_of, overlaid, text_digest
from memsea.folder.markdown import ParsedFile
from memsea.folder.project.remote import Remote
from memsea.folder.project.writes import Writes
from memsea.folder.report import Report
from memsea.folder.state import FileHistory, RemoteCard, TrackedFile
from memsea.folder.sync import stale_saves
from memsea.folder.sync.scan import MANY_FILES, Scan


class Pusher:
    def __init__(self, remote: Remote, report: Report, found: Scan):
        self.remote = remote
        self.writes = Writes(remote)
        self.state = remote.state
        self.report = report
        self.found = found
        self.strays: list[tuple[str, ParsedFile]] = []  # see `Puller.set_aside`
        self._now = time.time()
        self._creates: list[Json] = []
        self._changes: list[tuple[str, str, Json]] = []

    def take_in(self) -> bool:
        """Returns whether anything was queued."""
        for card_id, parsed in self.found.changed.items():
            self._take_tracked(card_id, parsed)
        for parsed in sorted(self.found.new, key=self._claim_order):
            self._take_new(parsed)
        for card_id in self.found.missing:
            self._take_removal(card_id)

        self.writes.create(self._creates, queued_at=self._now)
        if self._changes:
            for card_id in self.writes.queue_changes(self._changes):
                self.state.files[card_id].card = b""
        return bool(self._creates or self._changes)

    def _take_tracked(self, card_id: str, parsed: ParsedFile) -> None:
        tracked = self.state.files[card_id]
        if not self._clear_line(card_id, parsed.name):
            return None
        if (remote_card := self.state.cards.get(card_id)) is None:
            if self.writes.is_lost_in_restore(card_id):
                self.writes.withdraw(card_id)  # the file puts it back, with nothing to ask
            return self._create(card_id, parsed)
        if remote_card.is_gone:
            return None  # its file is erased next
        is_current = remote_card.digests == tracked.card and remote_card.state == "active"
        edited = parsed.changes_from(tracked.file) & parsed.changes_from(remote_card.digests)
        is_newer = (tracked.version or 0) < remote_card.version and parsed.is_based_on(remote_card)

        if not edited:
            agrees = not parsed.differences(remote_card.digests)
            return self._track(card_id, parsed, remote_card.digests if agrees else tracked.card)
        if not (is_newer and parsed.header.hash) and self._is_stale(card_id, parsed, edited):
            return self._track(card_id, parsed, b"")
        if is_newer and remote_card.state == "active":  # as from another machine, through git
            return self._edit(card_id, parsed, parsed.differences(remote_card.digests))
        if is_current and not _is_old(parsed, tracked):
            return self._edit(card_id, parsed, edited)
        return self._track(card_id, parsed, b"")

    def _is_stale(self, card_id: str, parsed: ParsedFile, edited: set[str]) -> bool:
        tracked, history = (
            self.state.files[card_id],
            self.state.histories.get(card_id, FileHistory()),
        )
        is_noted = any(each.header.version is None for each in history.earlier)
        if tracked.version and not parsed.file.version and not is_noted:
            card = self.remote.card(card_id)
            assumed = stale_saves.assumed_history(tracked, card["text"] if card else "")
            if stale_saves.undoes_a_change(assumed, tracked, parsed, edited):
                return True
        return stale_saves.undoes_a_change(history, tracked, parsed, edited)

    def _take_new(self, parsed: ParsedFile) -> None:
        card_id = self._card_of(parsed)
        removed = (
            None if card_id in self.state.cards else stale_saves.removed_card_of(self.state, parsed)
        )
        if removed and self.state.cards[removed].state == "forgotten":
            self.report.problems.append(
                f"{parsed.name}: it holds the text of a card that was forgotten. "
                "Take that out, or rename the file to make it a new card."
            )
            return
        if removed:
            self.strays.append((removed, parsed))
            return
        remote_card, tracked = self.state.cards.get(card_id), self.state.files.get(card_id)
        if self._has_file(card_id):
            self.state.copies[os.fsencode(parsed.name)] = parsed.checksum, card_id
            self.report.notes.append(f"{parsed.name} repeats {card_id}. It is a card once edited.")
            return
        if remote_card and remote_card.state == "archived" and tracked and tracked.name is None:
            if not self._clear_line(card_id, parsed.name):
                return
            self._changes.append(("restore", card_id, {}))
            remote_card.state = "active"
            self.report.restored += 1
        self.found.missing.discard(card_id)
        if remote_card and remote_card.state != "active":
            self.strays.append((card_id, parsed))
        elif tracked:
            tracked.name = os.fsencode(parsed.name)
            self._take_tracked(card_id, parsed)
        elif remote_card is None:
            self._create(card_id, parsed)
        elif not (differences := parsed.differences(remote_card.digests)):
            self._track(card_id, parsed, remote_card.digests)
        elif parsed.is_based_on(remote_card):
            self._edit(card_id, parsed, differences)
        else:
            self._track(card_id, parsed, b"")

    def _take_removal(self, card_id: str) -> None:
        tracked = self.state.files[card_id]
        name = os.fsdecode(tracked.name or b"")
        if not self._clear_line(card_id, name):
            return
        remote_card = self.state.cards.get(card_id)
        tracked.name = None
        if remote_card is None:
            del self.state.files[card_id]
        elif remote_card.state == "active" and remote_card.digests == tracked.card:
            self._changes.append(("archive", card_id, {}))
            remote_card.state, tracked.is_unsent = "archived", True
            self.report.archived += 1
        elif remote_card.state == "active":
            self.report.notes.append(f"{name} was removed, but its card has changed. It is kept.")

    def _card_of(self, parsed: ParsedFile) -> str:
        """The card that a new file stands for, which need not exist yet."""
        if parsed.id and not self._has_file(parsed.id) and not self._is_renamed_copy(parsed):
            return parsed.id
        text = text_digest(parsed.digests)
        former_id = self.state.former_texts.get(text, "")
        former = self.state.cards.get(former_id)
        if former and former.is_gone:
            return former_id
        for card_id in self.found.missing.intersection(self._by_text[text]):
            return card_id
        equals = [
            card_id
            for card_id in self._by_text[text]
            if (remote_card := self.state.cards.get(card_id))
            and (remote_card.state == "active" or card_id in self.state.files)
            and not parsed.differences(remote_card.digests)
        ]
        if equals:
            return min(equals, key=self._has_file)
        if former and former.state != "active":
            return former_id
        if (card_id := self._renamed.get(parsed.name, "")) in self.found.missing:
            return card_id
        card_id = id_from_text(parsed.content["text"])
        original = self.state.files.get(parsed.id or card_id)
        if original and (parsed.file.version, parsed.digests) in original.past:
            return parsed.id or card_id  # an old copy, beside the file that has moved on
        while self._has_file(card_id):
            card_id = derived_id(card_id)
        return card_id

    def _is_renamed_copy(self, parsed: ParsedFile) -> bool:
        same_text = self.found.missing.intersection(self._by_text[text_digest(parsed.digests)])
        return parsed.id not in same_text and any(
            self.state.files[card_id].claimed_id == parsed.id for card_id in same_text
        )

    @cached_property
    def _renamed(self) -> dict[str, str]:
        """The new files that are mostly the text of a missing one without an id: its card."""
        removed = self.found.removed(self.state)
        missing = [card_id for card_id in removed if not self.state.files[card_id].claimed_id]
        if not missing or len(missing) >= MANY_FILES:
            return {}
        cards = filter(None, map(self.remote.card, self.state.cards.keys() & missing))
        texts = {card["id"]: stale_saves.word_pairs(card["text"]) for card in cards}
        new = {
            d.name: stale_saves.word_pairs(d.content["text"]) for d in self.found.new if not d.id
        }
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
        for card_id, remote_card in self.state.cards.items():
            cards[text_digest(remote_card.digests)].append(card_id)
        for card_id in self.found.missing:
            cards[text_digest(self.state.files[card_id].file)].append(card_id)
        return cards

    def _has_file(self, card_id: str) -> bool:
        tracked, remote_card = self.state.files.get(card_id), self.state.cards.get(card_id)
        is_there = tracked and tracked.name and card_id not in self.found.missing
        return bool(is_there and not (remote_card and remote_card.is_gone))

    def _claim_order(self, parsed: ParsedFile) -> tuple[bool, bool, bool, int, str]:
        """Of several files with one id, the likeliest original comes first."""
        remote_card = self.state.cards.get(parsed.id or "")
        has_usual_name = parsed.id and parsed.name == file_name({"id": parsed.id})
        differs = bool(remote_card and parsed.differences(remote_card.digests))
        return not parsed.id, not has_usual_name, differs, len(parsed.name), parsed.name

    def _clear_line(self, card_id: str, name: str) -> bool:
        """A file that has changed again replaces its refused writes, and waits behind others'."""
        if (refused := self.writes.refused_write(card_id)) is None:
            return True
        tracked = self.state.files[card_id]
        if not self.writes.has_only_file_writes(card_id):
            self.report.problems.append(
                f"{name}: it waits behind a write that is {refused.status}. See `memsea pending`."
            )
            return False
        made_from = self.writes.withdraw(card_id)
        remote_card = self.state.cards.get(card_id)
        # After a restore, a write can be in conflict with a card that has the version it names.
        if remote_card and remote_card.version == made_from and refused.status != "conflict":
            tracked.card = tracked.file = remote_card.digests
        return True

    def _create(self, card_id: str, parsed: ParsedFile) -> None:
        # The server keeps this date unless it finds this machine's clock wrong.
        when = parsed.content["occurred_at"] or iso_time(self._now)
        content = parsed.content | {"occurred_at": when}
        self._creates.append(parsed.content | {"id": card_id, "masked": parsed.masked})
        remote_card = self.state.cards[card_id] = RemoteCard(1, "active", digests_of(content))
        self._by_text[text_digest(remote_card.digests)].append(card_id)
        self.remote.mark_queued(card_id)
        self._track(card_id, parsed, remote_card.digests)
        self.state.files[card_id].made_card = True
        self.report.created += 1

    def _edit(self, card_id: str, parsed: ParsedFile, fields: set[str]) -> None:
        edit = {name: parsed.content[name] for name in fields}
        self._changes.append(
            ("edit", card_id, edit | {"masked": sorted(fields & {*parsed.masked})})
        )
        remote_card = self.state.cards[card_id]
        remote_card.digests = overlaid(remote_card.digests, parsed.digests, fields)
        self._track(card_id, parsed, remote_card.digests)
        self.state.files[card_id].is_unsent = True
        self.report.updated += 1

    def _track(self, card_id: str, parsed: ParsedFile, card: bytes) -> None:
        if parsed.masked and card:
            self.report.notes.append(
                f"{parsed.name}: a secret was masked in its card. The file still holds it."
            )
        if "kind" not in parsed.file.fields and "type" in map(str.lower, parsed.file.unknown):
            self.report.notes.append(
                f"{parsed.name}: its type is none of the kinds, so it is a fact."
            )
        tracked = self.state.files.setdefault(card_id, TrackedFile())
        tracked.note(parsed.name, parsed.checksum, parsed.header, parsed.digests)
        tracked.card = card
        # Its write may be in the outbox from before a crash.
        tracked.is_unsent |= self.state.cards[card_id].queued is not None


def _is_old(parsed: ParsedFile, tracked: TrackedFile) -> bool:
    """Edits leave the header's version as it is, so an old file is also known by its content."""
    if parsed.file.version not in (None, tracked.version):
        return True
    if tracked.version_hash and parsed.header.hash not in ("", tracked.version_hash):
        return True
    # Without a version, going back is only an undo. So is unticking the pin.
    may_undo = tracked.version is None or differing(parsed.digests, tracked.file) == {"pinned"}
    return not may_undo and (parsed.file.version, parsed.digests) in tracked.past
