"""Stores what readers found: on the server, or in the outbox while there is none to reach."""

import math
from collections.abc import Iterable

import msgspec

from memsea.client.memory import Memory
from memsea.client.store.replica import Replica
from memsea.client.sync import upkeep
from memsea.client.transport.server import is_outage, project_path
from memsea.core.cards import Card, Content
from memsea.core.errors import Conflict, Forgotten, MemseaError
from memsea.core.formats.records import JSON_LINES, HistoryRecord, Record
from memsea.core.types import Json
from memsea.importers.batches import Checked, batches
from memsea.importers.entries import Entry, Summary


def import_entries(
    memory: Memory,
    project: str,
    entries: Iterable[Entry],
    *,
    dry_run: bool = False,
) -> Summary:
    summary, is_online = Summary(), memory.account.connection is not None
    # What waits there, a forget above all, was meant to come first.
    upkeep.send_briefly(memory.account, memory.read_seconds)
    for batch in batches(entries, summary):
        if is_online:
            try:
                _send(memory, project, batch, summary, dry_run)
            except MemseaError as error:
                if not is_outage(error):
                    raise
                summary.note_once(error.message)
                is_online = False
        if not is_online:
            _queue(memory, project, batch, summary, dry_run)
    if is_online and summary.created and not dry_run:
        upkeep.catch_up_after_upload(memory.account, project)
    return summary


def _send(
    memory: Memory, project: str, batch: list[Checked], summary: Summary, dry_run: bool
) -> None:
    reply = upkeep.patiently(
        lambda: memory.account.call(
            "POST",
            project_path(project, "import"),
            b"\n".join(checked.line for checked in batch),
            query={"dry_run": int(dry_run)},
            headers={"Content-Type": JSON_LINES, "Memsea-Via": memory.via},
            expect="created",
            deadline=math.inf,
        )
    )
    summary.created += reply["created"]
    summary.unchanged += reply["unchanged"]
    summary.redacted += reply["redacted"]
    summary.spared += reply["spared"]

    def origin_of(remark: dict[str, str]) -> str:
        return batch[int(remark["origin"].rpartition(":")[2]) - 1].origin

    for problem in reply["problems"]:
        summary.skip(origin_of(problem), problem["reason"])
    for note in reply["notes"]:
        if note["origin"]:
            summary.note(origin_of(note), note["reason"])
        else:
            summary.note_once(note["reason"])


def _queue(
    memory: Memory, project: str, batch: list[Checked], summary: Summary, dry_run: bool
) -> None:
    replica, has_server = memory.account.replica, memory.account.connection is not None
    plain: list[tuple[str, Record]] = []
    for origin, record, _ in batch:
        # Queued now, a card would keep its history out of the server for good.
        if (
            isinstance(record, Record)
            and record.state == "active"
            and not (has_server and record.revisions)
        ):
            plain.append((origin, record))
        elif has_server or not isinstance(record, HistoryRecord):
            cause = "only a server takes history, states, decisions and settings; import again"
            summary.skip(origin, cause)
    outcomes = memory.queue_new(project, [_card(record) for _, record in plain], dry_run=dry_run)
    for (origin, record), outcome in zip(plain, outcomes, strict=True):
        if isinstance(outcome, MemseaError):
            summary.skip(origin, outcome.message)
            summary.spared += isinstance(outcome, Forgotten)
        elif outcome.is_new:
            summary.count_created(redacted=bool(record.masked))
            summary.queued += has_server
            if record.has_past:
                summary.note_once("Authors, versions and history are kept only by a server.")
        else:
            _count_known(replica, project, origin, record, summary)


def _card(record: Record) -> Json:
    dated = msgspec.structs.replace(record, occurred_at=record.occurred_at or record.created_at)
    kept = {"id", *Content.__struct_fields__}
    return {name: value for name, value in msgspec.to_builtins(dated).items() if name in kept}


def _count_known(
    replica: Replica, project: str, origin: str, record: Record, summary: Summary
) -> None:
    try:
        if (card := replica.card(project, record.id)) is None:
            raise Conflict(f"The server refused the card '{record.id}'. See `memsea pending`.")
        known = msgspec.structs.asdict(msgspec.convert(card, Card))
        record.require_same(known, replica.project(project).zone)
    except Conflict as difference:
        summary.skip(origin, difference.message)
        summary.spared += card is not None
    else:
        summary.unchanged += 1
