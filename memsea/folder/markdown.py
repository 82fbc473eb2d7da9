"""Parses a Markdown file into a card's fields, and renders a card as a file."""

from collections.abc import Callable, Sequence
from datetime import tzinfo
from typing import NamedTuple

import msgspec

from memsea.client.types import Card
from memsea.core.card_content import DEFAULT_CONTENT, content_of
from memsea.core.cards import NewCard, mask_secrets, parse_card
from memsea.core.errors import InvalidInput
from memsea.core.formats import card_file
from memsea.core.formats.decoding import decode
from memsea.core.formats.front_matter import Entry
from memsea.core.parsing import in_utc
from memsea.core.types import Json
from memsea.folder.digests import Digests, changed_fields, digest, digests_of, version_hash
from memsea.folder.state import Header, RemoteCard


class ParsedFile(NamedTuple):
    """A file's content as a validated card, with secrets masked."""

    name: str
    checksum: bytes
    file: card_file.CardFile
    content: Json  # every field. One that the file leaves out has its default
    masked: list[str]
    digests: Digests

    @property
    def id(self) -> str | None:
        return self.file.fields.get("id")

    @property
    def header(self) -> Header:
        return Header(self.id, self.file.version, self.file.version_hash)

    def is_based_on(self, card: RemoteCard) -> bool:
        """Whether the header names this very version. Files of 0.2.0 have only its number."""
        is_same = self.file.version_hash in ("", version_hash(card.digests))
        return is_same and self.file.version == card.version

    def differences(self, card: Digests) -> set[str]:
        """The fields that differ from a card's. Omitted ones count only if there is a version."""
        fields = self.changes_from(card)
        # Memsea wrote such a header in full, so a key that it lacks was cleared.
        return fields if self.file.version else fields & self.file.fields.keys()

    def changes_from(self, earlier: Digests) -> set[str]:
        """The fields that differ from `earlier`. Without a header, only the text can."""
        fields = changed_fields(self.digests, earlier)
        if not self.file.has_header:
            return fields & {"text"}
        return fields if self.content["occurred_at"] else fields - {"occurred_at"}


FileParser = Callable[[str, bytes], ParsedFile]  # takes a name and the content


def render(card: Card, foreign: Sequence[Entry] = ()) -> bytes:
    return card_file.render_card_file(card, foreign, version_hash(digests_of(card))).encode()


def parse_file(name: str, content: bytes, zone: tzinfo, encoding: str = "") -> ParsedFile:
    """Parse a file, or raise InvalidInput with its name. `encoding` applies if it is not UTF-8."""
    text = decode(content, name, encoding)
    file = card_file.read_card_file(text, name)
    if "id" not in file.fields:
        card_file.refuse_conflict_markers(text, name)
    if not file.fields["text"]:
        raise InvalidInput(f"{name}: it has no text. Write some, or remove the file.")
    try:
        card, _ = mask_secrets(parse_card(file.fields, NewCard))
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error.message}.") from None
    fields = DEFAULT_CONTENT | content_of(msgspec.to_builtins(card))
    for field in "occurred_at", "expires_at":
        if moment := getattr(card, field):
            fields[field] = in_utc(moment, zone).isoformat()
    return ParsedFile(name, digest(content), file, fields, list(card.masked), digests_of(fields))
