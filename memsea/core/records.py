"""The lines of an export: a card with its history, a tombstone, or the project's settings."""

from datetime import datetime
from itertools import pairwise
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, structs

from memsea.core.cards import (
    NO_WORDS,
    TEXT_LIMITS,
    CardId,
    Content,
    Redaction,
    mask_secrets,
    parse_card,
    refuse_secret,
)
from memsea.core.errors import InvalidInput
from memsea.core.names import check_name
from memsea.core.parsing import Request, as_object, parse

FORMAT = 1
JSON_LINES = "application/x-ndjson"
MAX_IMPORT_BYTES = 256 * 1024 * 1024

Action = Literal[
    "create",
    "edit",
    "duplicate",
    "archive",
    "restore",
    "supersede",
    "forget",
    "move",
    "merge",
    "absorb",
    "unmerge",
    "expire",
]


class PastVersion(Content, kw_only=True):
    text: Annotated[str, Meta(max_length=TEXT_LIMITS["text"])] = ""  # a tombstone has none
    state: Literal["active", "archived", "superseded", "forgotten"] = "active"
    superseded_by: CardId | None = None
    # Far enough below the largest version for the card to be edited further.
    version: Annotated[int, Meta(ge=1, le=10**9)] = 1
    action: Action | None = None
    author: Annotated[str, Meta(max_length=150)] = ""
    via: str = ""
    updated_at: datetime | None = None


class Record(PastVersion, kw_only=True):
    id: CardId
    created_at: datetime | None = None
    moved: bool = False
    revisions: list[PastVersion] = []  # the earlier ones, oldest first


class SettingsRecord(Request):
    settings: dict[str, Any]


VersionT = TypeVar("VersionT", bound=PastVersion)


def parse_line(data: Any) -> Record | SettingsRecord:
    if "settings" in as_object(data):
        return parse(_in_known_format(data), SettingsRecord)
    return parse_record(data)[0]


def parse_record(data: Any) -> tuple[Record, list[Redaction]]:
    """Checked, and with secrets masked in every version."""
    fields = _in_known_format(data)
    if not isinstance(earlier := fields.pop("revisions", None) or [], list):
        raise InvalidInput.of_field("revisions", "expected a list")
    record, redactions = _parse_version(fields, Record)
    if record.state == "forgotten" or not earlier:
        return record, redactions

    revisions = []
    for position, given in enumerate(earlier):
        try:
            revision, masked = _parse_version(given, PastVersion)
            if revision.state == "forgotten":
                raise InvalidInput.of_field("state", "only a card's last version can be forgotten")
        except InvalidInput as error:
            raise InvalidInput(f"revisions[{position}].{error.message}", code=error.code) from None
        revisions.append(revision)
        redactions += masked
    if any(old.version >= new.version for old, new in pairwise([*revisions, record])):
        raise InvalidInput.of_field("revisions", "versions must rise, and stay below the card's")
    fields_masked = sorted({name for each in [*revisions, record] for name in each.masked})
    return structs.replace(record, revisions=revisions, masked=fields_masked), redactions


def _in_known_format(data: Any) -> dict[str, Any]:
    fields = dict(as_object(data))
    if fields.pop("format", None) not in (FORMAT, str(FORMAT), None):
        raise InvalidInput.of_field("format", "this line is from a newer Memsea; upgrade this one")
    return fields


def _parse_version(data: Any, version_type: type[VersionT]) -> tuple[VersionT, list[Redaction]]:
    version = parse_card(data, version_type)
    if version.state == "forgotten":
        version = structs.replace(version, pinned=False, **NO_WORDS)
    elif not version.text:
        raise InvalidInput.of_field("text", "is required")
    if (version.state == "superseded") != bool(version.superseded_by):
        if version.state == "superseded":
            raise InvalidInput.of_field("superseded_by", "is required for a superseded card")
        version = structs.replace(version, superseded_by=None)
    if not version.author.isprintable():
        raise InvalidInput.of_field("author", "has a control character")
    if version.via:
        check_name(version.via, "via")
    for name in "author", "via", "superseded_by":
        refuse_secret(getattr(version, name), name)
    return mask_secrets(version)
