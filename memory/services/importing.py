"""Adds cards that come from a file or another server. Nothing that is there is replaced."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, TypeVar

import msgspec

from accounts.access import Grant
from infra.db.deadlocks import retry_on_deadlock
from infra.yielding import yield_to_requests
from memory.models import Card, Revision, State
from memory.queries.lookups import forgotten
from memory.services import card_rows
from memory.services.imported_decisions import import_decisions
from memory.services.projects import change_settings, parse_settings
from memory.services.transaction import Write, writing
from memory.stores import read_store
from memsea.core.errors import MemseaError
from memsea.core.formats.records import (
    DecisionRecord,
    HistoryRecord,
    PastVersion,
    Record,
    SettingsRecord,
)
from memsea.importers.batches import Checked, batches
from memsea.importers.entries import Entry, Summary

_LAST_ACTIONS = {"archived": "archive", "superseded": "supersede", "forgotten": "forget"}

RecordT = TypeVar("RecordT")


def import_entries(grant: Grant, entries: Iterable[Entry], *, dry_run: bool = False) -> Summary:
    """Import in one short transaction for each batch, so that other writers never wait long."""
    grant.require_write()
    summary = Summary()
    for batch in batches(yield_to_requests(entries), summary):
        for origin, record, _ in batch:
            if isinstance(record, SettingsRecord):
                _import_settings(grant, origin, record.settings, summary, dry_run)
        summary.add(_import_batch(grant, batch, dry_run))
    return summary


def _import_settings(
    grant: Grant, origin: str, given: dict[str, Any], summary: Summary, dry_run: bool
) -> None:
    try:
        settings = msgspec.to_builtins(parse_settings(given))
    except MemseaError as error:
        summary.skip(origin, error.message)
        return
    present = read_store(grant).overrides
    if present and present != settings:
        summary.note(origin, "the project keeps the settings that it has")
    elif not (present or dry_run):
        change_settings(grant, settings)


@retry_on_deadlock
def _import_batch(grant: Grant, batch: list[Checked], dry_run: bool) -> Summary:
    summary = Summary()  # its own, so that a retry counts nothing twice
    cards = _of_type(batch, Record)
    # These need their cards, which a dry run has not stored. They change no count.
    histories = _of_type(batch, HistoryRecord) if grant.actor.is_owner and not dry_run else []
    decisions = [] if dry_run else _of_type(batch, DecisionRecord)
    if not (cards or histories or decisions):
        return summary
    with writing(grant, may_create_project=True, dry_run=dry_run) as write:
        _import_cards(write, cards, summary)
        if histories or decisions:
            write.flush()
        for origin, history in histories:
            _import_history(write, origin, history, summary)
        import_decisions(write, decisions, summary)
    return summary


def _of_type(batch: list[Checked], kind: type[RecordT]) -> list[tuple[str, RecordT]]:
    return [(origin, record) for origin, record, _ in batch if isinstance(record, kind)]


def _import_cards(write: Write, records: list[tuple[str, Record]], summary: Summary) -> None:
    write.load("key", (record.id for _, record in records))
    write.load("key", (record.superseded_by for _, record in records if record.superseded_by))
    for origin, record in yield_to_requests(records):
        try:
            if card := write.cards.get(record.id):
                _require_same(write, card, record)
                summary.unchanged += 1
                continue
            _refuse_copy_of_forgotten(write, record)
            write.enforce_secret_policy(record.masked)
        except MemseaError as error:
            summary.skip(origin, error.message)
            summary.spared += record.id in write.cards
            continue
        if not write.grant.actor.is_owner:
            record = _without_history(record, summary)
        versions = *record.revisions, record
        history = [_revision(write, each, record.created_at) for each in versions]
        write.create_with_history(record.id, history, write.in_utc(record.created_at) or write.now)
        summary.count_created(redacted=bool(record.masked))


def _import_history(write: Write, origin: str, history: HistoryRecord, summary: Summary) -> None:
    """Add the earlier versions that a card lacks, so that an interrupted import can be finished."""
    card = next(iter(write.load("key", [history.history_of])), None)
    if card is None or card.created_at != write.in_utc(history.created_at):
        summary.note(origin, "history is left out, since its card was not imported with it")
        return
    earlier = [each for each in history.revisions if each.version < card.version]
    if card.state == State.FORGOTTEN or not earlier:
        return
    span = card.revisions.filter(version__range=(earlier[0].version, earlier[-1].version))
    known = set(span.values_list("version", flat=True))
    missing = [each for each in earlier if each.version not in known]
    masked = [field for each in missing for field in each.masked]
    try:
        write.enforce_secret_policy(masked)
    except MemseaError as error:
        summary.skip(origin, f"revisions: {error.message}")
        return
    if masked:
        summary.note(origin, "a secret was masked in an earlier version")
    revisions = [_revision(write, each, history.created_at) for each in missing]
    for revision in revisions:
        revision.card = card
    card_rows.insert_related(revisions)


def _require_same(write: Write, card: Card, record: Record) -> None:
    if card.state == State.FORGOTTEN:
        if record.state != "forgotten":
            raise forgotten(card, write.grant.project)
        return
    record.require_same(card.current.content(), write.store.zone)


def _refuse_copy_of_forgotten(write: Write, record: Record) -> None:
    """Refuse a card that was merged into a forgotten one, since the forget covers it."""
    successor = write.cards.get(record.superseded_by or "")
    is_merged = any(
        version.action == "merge" and version.superseded_by == record.superseded_by
        for version in [*record.revisions, record]
    )
    if is_merged and successor and successor.current.action == "forget":
        raise forgotten(successor, write.grant.project)


def _without_history(record: Record, summary: Summary) -> Record:
    """Drop authors and history, with which a non-owner could forge a teammate's card."""
    if record.has_past:
        summary.note_once("Authors, versions and history are kept only for a namespace's owner.")
    return msgspec.structs.replace(
        record,
        revisions=[],
        version=1,
        author="",
        via="",
        occurred_at=record.occurred_at or record.created_at,
        created_at=None,
        updated_at=None,
    )


def _revision(write: Write, version: PastVersion, created_at: datetime | None) -> Revision:
    actor = write.grant.actor
    content = {field: getattr(version, field) for field in Revision.CONTENT_FIELDS}
    content["occurred_at"] = write.in_utc(version.occurred_at or created_at) or write.now
    content["expires_at"] = write.in_utc(version.expires_at)
    return Revision(
        **content,
        version=version.version,
        action=_action(version),
        author=version.author or actor.name,
        changed_by=version.changed_by if version.author else "",
        via=version.via if version.author else actor.via,
        updated_at=write.in_utc(version.updated_at or created_at) or write.now,
    )


def _action(version: PastVersion) -> str:
    if version.state == "forgotten":
        return "move" if isinstance(version, Record) and version.moved else "forget"
    usual = _LAST_ACTIONS.get(version.state, "create" if version.version == 1 else "edit")
    return version.action or usual
