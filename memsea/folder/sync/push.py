"""Turns new, changed and removed files into queued writes. It never rewrites a file."""

import os

from memsea.client.types import OperationKind
from memsea.core.timestamps import iso_time
from memsea.core.types import Json
from memsea.folder.digests import Digests, changed_fields, digests_of, merge_digests, text_digest
from memsea.folder.markdown import ParsedFile
from memsea.folder.project.remote import Remote
from memsea.folder.project.writes import Writes
from memsea.folder.report import Report
from memsea.folder.state import IN_CONFLICT, FileHistory, RemoteCard, TrackedFile
from memsea.folder.sync import stale_saves
from memsea.folder.sync.matching import Matcher
from memsea.folder.sync.scan import Scan


class Pusher:
    def __init__(self, remote: Remote, report: Report, scan: Scan):
        self.remote = remote
        self.writes = Writes(remote)
        self.state = remote.state
        self.report = report
        self.scan = scan
        self.matcher = Matcher(remote, scan)
        self.orphans: list[tuple[str, ParsedFile]] = []  # for `Puller.remove_orphan`
        self._creates: list[Json] = []
        self._changes: list[tuple[OperationKind, str, Json]] = []

    def queue_changes(self) -> bool:
        """Queue a write for each changed file, and return whether there was any."""
        for card_id, parsed in self.scan.changed.items():
            self._push_tracked(card_id, parsed)
        for parsed in sorted(self.scan.new, key=self.matcher.priority):
            self._push_new(parsed)
        for card_id in self.scan.missing:
            self._push_removal(card_id)

        self.writes.create(self._creates)
        if self._changes:
            for card_id in self.writes.queue_changes(self._changes):
                self.state.files[card_id].card_digests = IN_CONFLICT
        return bool(self._creates or self._changes)

    def _push_tracked(self, card_id: str, parsed: ParsedFile) -> None:
        tracked = self.state.files[card_id]
        if not self._unblock_queue(card_id, parsed.name):
            return None
        if (remote_card := self.state.cards.get(card_id)) is None:
            if self.writes.is_lost_in_restore(card_id):
                self.writes.withdraw(card_id)  # the file puts it back, with nothing to ask
            return self._create(card_id, parsed)
        if remote_card.is_gone:
            return None  # its file is erased next
        is_current = remote_card.digests == tracked.card_digests and remote_card.is_active
        edited = parsed.changes_from(tracked.file_digests)
        edited &= parsed.changes_from(remote_card.digests)
        is_newer = (tracked.version or 0) < remote_card.version and parsed.is_based_on(remote_card)

        if not edited:
            differs = parsed.differences(remote_card.digests)
            digests = tracked.card_digests if differs else remote_card.digests
            return self._track(card_id, parsed, digests)
        if not (is_newer and parsed.header.hash) and self._is_stale(card_id, parsed, edited):
            return self._track(card_id, parsed, IN_CONFLICT)
        if is_newer and remote_card.is_active:  # as from another machine, through git
            return self._edit(card_id, parsed, parsed.differences(remote_card.digests))
        if is_current and not _is_old(parsed, tracked):
            return self._edit(card_id, parsed, edited)
        return self._track(card_id, parsed, IN_CONFLICT)

    def _is_stale(self, card_id: str, parsed: ParsedFile, edited: set[str]) -> bool:
        tracked = self.state.files[card_id]
        history = self.state.histories.get(card_id, FileHistory())
        is_recorded = any(each.header.version is None for each in history.earlier)
        if tracked.version and not parsed.file.version and not is_recorded:
            card = self.remote.card(card_id)
            assumed = stale_saves.assumed_history(tracked, card["text"] if card else "")
            if stale_saves.undoes_a_change(assumed, tracked, parsed, edited):
                return True
        return stale_saves.undoes_a_change(history, tracked, parsed, edited)

    def _push_new(self, parsed: ParsedFile) -> None:
        card_id = self.matcher.card_id_for(parsed)
        is_known = card_id in self.state.cards
        removed = None if is_known else stale_saves.removed_card_of(self.state, parsed)
        if removed and self.state.cards[removed].state == "forgotten":
            self.report.problems.append(
                f"{parsed.name}: it holds the text of a card that was forgotten. "
                "Take that out, or rename the file to make it a new card."
            )
            return
        if removed:
            self.orphans.append((removed, parsed))
            return
        remote_card, tracked = self.state.cards.get(card_id), self.state.files.get(card_id)
        if self.matcher.has_file(card_id):
            self.state.copies[os.fsencode(parsed.name)] = parsed.checksum, card_id
            self.report.notes.append(f"{parsed.name} repeats {card_id}. It is a card once edited.")
            return
        if remote_card and remote_card.state == "archived" and tracked and tracked.name is None:
            if not self._unblock_queue(card_id, parsed.name):
                return
            self._changes.append(("restore", card_id, {}))
            remote_card.state = "active"
            self.report.restored += 1
        self.scan.missing.discard(card_id)
        if remote_card and not remote_card.is_active:
            self.orphans.append((card_id, parsed))
        elif tracked:
            tracked.name = os.fsencode(parsed.name)
            self._push_tracked(card_id, parsed)
        elif remote_card is None:
            self._create(card_id, parsed)
        elif not (differences := parsed.differences(remote_card.digests)):
            self._track(card_id, parsed, remote_card.digests)
        elif parsed.is_based_on(remote_card):
            self._edit(card_id, parsed, differences)
        else:
            self._track(card_id, parsed, IN_CONFLICT)

    def _push_removal(self, card_id: str) -> None:
        tracked = self.state.files[card_id]
        name = os.fsdecode(tracked.name or b"")
        if not self._unblock_queue(card_id, name):
            return
        remote_card = self.state.cards.get(card_id)
        tracked.name = None
        if remote_card is None:
            del self.state.files[card_id]
        elif remote_card.is_active and remote_card.digests == tracked.card_digests:
            self._changes.append(("archive", card_id, {}))
            remote_card.state, tracked.is_unsent = "archived", True
            self.report.archived += 1
        elif remote_card.is_active:
            self.report.notes.append(f"{name} was removed, but its card has changed. It is kept.")

    def _unblock_queue(self, card_id: str, name: str) -> bool:
        """Withdraw a file's refused writes. False if other writes block the card's queue."""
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
            tracked.card_digests = tracked.file_digests = remote_card.digests
        return True

    def _create(self, card_id: str, parsed: ParsedFile) -> None:
        # The server keeps this date unless it finds this machine's clock wrong.
        when = parsed.content["occurred_at"] or iso_time(self.writes.uploader.queued_at)
        content = parsed.content | {"occurred_at": when}
        self._creates.append(parsed.content | {"id": card_id, "masked": parsed.masked})
        remote_card = self.state.cards[card_id] = RemoteCard(1, "active", digests_of(content))
        self.matcher.by_text[text_digest(remote_card.digests)].append(card_id)
        self.remote.mark_queued(card_id)
        self._track(card_id, parsed, remote_card.digests)
        self.state.files[card_id].made_card = True
        self.report.created += 1

    def _edit(self, card_id: str, parsed: ParsedFile, fields: set[str]) -> None:
        edit = {name: parsed.content[name] for name in fields}
        masked = sorted(fields.intersection(parsed.masked))
        self._changes.append(("edit", card_id, edit | {"masked": masked}))
        remote_card = self.state.cards[card_id]
        remote_card.digests = merge_digests(remote_card.digests, parsed.digests, fields)
        self._track(card_id, parsed, remote_card.digests)
        self.state.files[card_id].is_unsent = True
        self.report.updated += 1

    def _track(self, card_id: str, parsed: ParsedFile, card: Digests) -> None:
        """Record the file as in sync with `card`, or as IN_CONFLICT."""
        name, notes = parsed.name, self.report.notes
        if parsed.masked and card:
            notes.append(f"{name}: a secret was masked in its card. The file still holds it.")
        if "kind" not in parsed.file.fields and "type" in map(str.lower, parsed.file.unknown):
            notes.append(f"{name}: its type is none of the kinds, so it is a fact.")
        tracked = self.state.files.setdefault(card_id, TrackedFile())
        tracked.update(parsed.name, parsed.checksum, parsed.header, parsed.digests)
        tracked.card_digests = card
        # Its write may be in the outbox from before a crash.
        tracked.is_unsent |= self.state.cards[card_id].queued is not None


def _is_old(parsed: ParsedFile, tracked: TrackedFile) -> bool:
    """Whether the file is an older copy, by its header or, as edits keep that, by its content."""
    if parsed.file.version not in (None, tracked.version):
        return True
    if tracked.version_hash and parsed.header.hash not in ("", tracked.version_hash):
        return True
    # Without a version, going back is only an undo. So is unticking the pin.
    changed = changed_fields(parsed.digests, tracked.file_digests)
    may_undo = tracked.version is None or changed == {"pinned"}
    return not may_undo and (parsed.file.version, parsed.digests) in tracked.past
