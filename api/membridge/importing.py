"""Imports MemBridge's records. A later run adds what changed there, unless it changed here too."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import transaction

from accounts.access import actor_for, authorize
from api.membridge.history import History, history_of
from api.membridge.models import Spelling
from api.membridge.records import spelling_of
from api.membridge.tables import Page
from api.membridge.token_file import member_for
from memory.models import Card, Receipt, Revision, State
from memory.services.transaction import Write, writing
from memory.services.update import erase_with_copies
from memsea.core.errors import Conflict, InvalidInput, MemseaError
from memsea.core.membridge.ids import card_id_of
from memsea.importers.entries import Summary


class RecordSummary(Summary):
    updated: int = 0


def import_pages(pages: Iterable[Page], user: User | None, *, dry_run: bool) -> RecordSummary:
    """Imports each page in one short transaction, so that the server can go on serving."""
    summary = RecordSummary()
    for page in pages:
        try:
            with transaction.atomic():
                grant = authorize(actor_for(member_for(user, page.namespace)), page.project)
                with writing(grant, may_create_project=True) as write:
                    _PageImport(write, page, summary).run()
                transaction.set_rollback(dry_run)
        except MemseaError as error:
            for row in page.rows:
                summary.skip(f"{page.namespace}/{page.project}/{row.id}", error.message)
    return summary


class _PageImport:
    def __init__(self, write: Write, page: Page, summary: RecordSummary):
        self.write = write
        self.page = page
        self.summary = summary
        self.spellings: list[Spelling] = []
        known = write.load("key", (card_id_of(row.id) for row in page.rows))
        revisions = Revision.objects.filter(card__in=known)
        self.known_times = set(revisions.values_list("card", "version", "updated_at"))
        receipts = Receipt.objects.filter(card__in=known)
        self.known_receipts = dict(receipts.values_list("key", "version"))

    def run(self) -> None:
        for row in self.page.rows:
            origin = f"{self.page.namespace}/{self.page.project}/{row.id}"
            try:
                history = history_of(row, self.page.project, self.write.store.zone)
                if self._import_record(card_id_of(row.id), history):
                    for loss in history.losses:
                        self.summary.note(origin, loss)
            except (Conflict, InvalidInput) as error:
                self.summary.skip(origin, error.message)
        self.write.flush()
        Spelling.objects.bulk_create(self.spellings)

    def _import_record(self, key: str, history: History) -> bool:
        card, last = self.write.cards.get(key), history.revisions[-1]
        if card and (
            (card.pk, last.version, last.updated_at) in self.known_times
            or card.state == last.state == State.FORGOTTEN
        ):
            self.summary.unchanged += 1
            return False
        self.write.enforce_secret_policy(history.masked_fields)
        if card is None:
            added = history.revisions
            card = self.write.create_with_history(key, added, history.created_at)
            self.summary.count_created(redacted=bool(history.masked_fields))
        else:
            added = self._add_newer_versions(card, history)
            self.summary.updated += 1
        for revision in added:
            if draft := history.drafts.get(revision.version):
                self.spellings.append(spelling_of(revision, draft))
        for receipt in history.receipts:
            if receipt.key not in self.known_receipts:
                receipt.store, receipt.card = self.write.store, card
                self.write.new_receipts.append(receipt)
        return True

    def _add_newer_versions(self, card: Card, history: History) -> list[Revision]:
        later = [each for each in history.revisions if each.version > card.version]
        # A forget there erases the times of the earlier versions, but not their operations.
        is_from_there = any(
            (each.version, each.updated_at) == (card.version, card.updated_at)
            for each in history.revisions
        ) or any(self.known_receipts.get(each.key) == card.version for each in history.receipts)
        if card.state != State.ACTIVE or not (later and is_from_there):
            there = "forgotten" if later and later[-1].state == State.FORGOTTEN else "different"
            raise Conflict(f"is {there} in MemBridge, but was written here too; this copy stays")
        if later[-1].state != State.FORGOTTEN:
            self.write.extend(card, later)
            return later
        erase_with_copies(self.write, card)
        for field in "version", "author", "via", "updated_at":
            setattr(card.current, field, getattr(later[-1], field))
        card.version, card.updated_at = later[-1].version, later[-1].updated_at
        return []
