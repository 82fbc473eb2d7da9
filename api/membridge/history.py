"""Rebuilds a MemBridge record's versions from its row and the results of its operations."""

import hashlib
import json
from datetime import datetime, tzinfo
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, structs

from api.membridge.records import EPOCH, MILLISECOND
from api.membridge.tables import Operation, Row
from api.membridge.writes import BLANK_FIELDS, fingerprint, operation_key
from memory.models import Receipt, Revision, State
from memsea.core.cards import EMPTY_TEXT_FIELDS, TEXT_LIMITS, Name
from memsea.core.errors import InvalidInput
from memsea.core.membridge.mapping import content_of, mask_content, with_text_fields
from memsea.core.membridge.requests import VIA, Draft, Message, Uuid, read

Milliseconds = Annotated[int, Meta(ge=0, le=253_402_000_000_000)]
Version = Annotated[int, Meta(ge=1, le=10**9)]


class Stored(Draft, kw_only=True):
    agent: Name
    version: Version
    created_at: Milliseconds
    updated_at: Milliseconds


class _Columns(Message):
    id: Uuid
    version: Version
    updated_at: Milliseconds


class History(NamedTuple):
    """A record's unsaved revisions and receipts, not yet attached to a card."""

    created_at: datetime
    revisions: list[Revision]  # oldest first
    drafts: dict[int, Draft]  # by version; none for a tombstone
    receipts: list[Receipt]
    masked_fields: list[str]
    losses: list[str]


def history_of(row: Row, project: str, zone: tzinfo) -> History:
    read({"id": row.id, "version": row.version, "updatedAt": row.updated_at}, _Columns)
    return _of_tombstone(row, project) if row.deleted else _of_record(row, zone)


def _of_record(row: Row, zone: tzinfo) -> History:
    latest = structs.replace(_stored(row.payload), version=row.version)
    history = History(_time(latest.created_at), [], {}, [], [], [])
    versions, operation_versions = {row.version: latest}, []
    for operation in row.operations:
        try:
            result = _stored(operation.result)
        except InvalidInput as error:
            history.losses.append(f"operation {operation.id} is left out: {error.message}")
            continue
        if result.version <= row.version:
            versions.setdefault(result.version, result)
            operation_versions.append((operation, result.version))

    for version, stored in sorted(versions.items()):
        content, fields = mask_content(content_of(stored, zone))
        history.masked_fields.extend(fields)
        given = {name: getattr(stored, name) for name in Draft.__struct_fields__}
        history.drafts[version] = with_text_fields(Draft(**given), content)
        if (fitted := _within_limits(content)) != content:
            history.losses.append(f"version {version} outgrew a limit when masked, and is clipped")
        history.revisions.append(
            Revision(
                **BLANK_FIELDS | {"occurred_at": history.created_at} | fitted,
                version=version,
                action="edit" if version > 1 else "create",
                author=stored.agent,
                via=VIA,
                updated_at=_time(stored.updated_at),
            )
        )
    for operation, version in operation_versions:
        digest = fingerprint(history.drafts[version], version - 1)
        history.receipts.append(_receipt(operation, digest, version, "updated"))
    return history


def _of_tombstone(row: Row, project: str) -> History:
    """The history of a forgotten record. Only its request's hash tells the forget from a put."""
    when, author, receipts = _time(row.updated_at), VIA, []
    for operation in row.operations:
        request = {"operationId": operation.id, "project": project, "id": row.id}
        encoded = msgspec.json.encode(request | {"expectedVersion": row.version - 1})
        if hashlib.sha256(encoded).hexdigest() == operation.request_hash:
            author, digest = operation.agent, fingerprint(None, row.version - 1)
            receipts.append(_receipt(operation, digest, row.version, "forgotten"))
        else:
            receipts.append(_receipt(operation, "", row.version, "updated"))
    tombstone = Revision(
        **EMPTY_TEXT_FIELDS,
        state=State.FORGOTTEN.value,
        version=row.version,
        action="forget",
        author=author,
        via=VIA,
        occurred_at=when,
        updated_at=when,
    )
    return History(when, [tombstone], {}, receipts, [], [])


def _stored(text: str) -> Stored:
    try:
        stored = read(json.loads(text), Stored)
    except ValueError as error:
        raise InvalidInput(f"is not JSON ({error})") from None
    if not stored.body.strip():
        raise InvalidInput.of_field("body", "is blank")
    return stored


def _within_limits(content: dict[str, Any]) -> dict[str, Any]:
    sources = [source[: TEXT_LIMITS["sources"]] for source in content["sources"]]
    texts = {name: content[name][: TEXT_LIMITS[name]] for name in ("title", "text")}
    return content | texts | {"sources": sources}


def _receipt(operation: Operation, digest: str, version: int, outcome: str) -> Receipt:
    key = operation_key(operation.agent, operation.id)
    return Receipt(key=key, fingerprint=digest, version=version, outcome=outcome)


def _time(milliseconds: int) -> datetime:
    return EPOCH + milliseconds * MILLISECOND
