"""Makes the cards of one note."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from itertools import chain
from pathlib import PurePosixPath
from typing import Any

from memsea.core.cards import TEXT_LIMITS
from memsea.core.names import derived_id
from memsea.core.redaction import redact
from memsea.core.redaction.spans import has_mask
from memsea.importers.entries import Found
from memsea.importers.notes import dates
from memsea.importers.notes.blocks import Block, parse_blocks
from memsea.importers.notes.kinds import guess_kind
from memsea.importers.notes.outline import TITLE_JOINT, Outline, Placed
from memsea.importers.notes.passages import read_passages, verbatim_passages

# Enough for 2026/03/04/standup.md. A date further up is more likely that of a backup.
DATED_PATH_PARTS = 4
LONGEST_SOURCE = 900

_SAYS_NOTHING = re.compile(r"(?i)claude|agents|gemini|readme|index|notes?|memory|untitled|[\d\W_]*")


@dataclass(frozen=True)
class Note:
    origin: str
    place: PurePosixPath
    """Where it is kept, in the same words however it was named."""
    text: str
    """With secrets masked, and without front matter."""
    first_line: int = 1
    title: str = ""
    moment: datetime | None = None
    shared: dict[str, Any] = field(default_factory=dict)
    """Fields that every card takes, such as tags."""
    preamble: str = ""
    """The rest of its front matter, which is kept as one card."""
    has_secrets: bool = False


def note_cards(note: Note) -> Iterator[Found]:
    blocks = parse_blocks(note.text, plain=note.place.suffix.lower() == ".txt")
    nearby = "/".join(note.place.parts[-DATED_PATH_PARTS:])
    year = note.moment.year if note.moment else dates.find_year(nearby)
    found = dates.last_date(nearby, year)
    moment = note.moment or (datetime.combine(found.date, time()) if found else None)

    place, secrets_in_place = redact(str(note.place))
    source = place[-LONGEST_SOURCE:]
    name = unicodedata.normalize("NFC", redact(note.place.name).text)
    title = note.title or _title_from_name(PurePosixPath(name).stem, blocks)
    outline = Outline(title, moment, moment.year if moment else year)
    threads, doubts = _Threads(source), {""}
    preamble = verbatim_passages(1 - note.first_line, note.preamble)
    for placed in outline.place(chain(preamble, read_passages(blocks))):
        fields, has_secrets = _fields(note, name, placed)
        fields |= {"sources": [source, *fields.get("sources", ())], "thread": threads.of(placed)}
        if has_secrets or note.has_secrets or secrets_in_place:
            fields["masked"] = [each for each in TEXT_LIMITS if has_mask(str(fields.get(each)))]
        doubt = "" if placed.moment else dates.ambiguous_date(f"{fields['title']} {name}")
        remark = f"{doubt} could be day or month first, so it gives no date; write it year first"
        origin = f"{note.origin}:{note.first_line + placed.passage.line}"
        yield Found(origin, fields, "" if doubt in doubts else remark)
        doubts.add(doubt)


def _title_from_name(stem: str, blocks: Sequence[Block]) -> str:
    """Many editors show the file's name as its title."""
    has_title = any(block.type == "heading" and block.marker == "#" for block in blocks)
    return "" if has_title or _SAYS_NOTHING.fullmatch(stem) or dates.is_only_date(stem) else stem


def _fields(note: Note, name: str, placed: Placed) -> tuple[dict[str, Any], bool]:
    """With whether the card's own wording showed a secret."""
    passage, headings, moment = placed
    # Again, since a label and its value may only now stand together.
    title = TITLE_JOINT.join(headings)
    text, secrets = redact(passage.wording(), title=title)
    unnumbered = passage.wording(numbered=False)
    wording = text if unnumbered == passage.wording() else redact(unnumbered, title=title).text
    day = moment.date().isoformat() if moment else ""
    fields = {
        "id": derived_id("note", name, day, title, " ".join(wording.split())),
        "text": text,
        "title": title,
        # The words in a code block say little about its kind.
        "kind": guess_kind(text.partition("\n")[0] if passage.is_verbatim else text, headings),
        "occurred_at": moment and moment.isoformat(),
        "from_note": True,
        **note.shared,
    }
    return fields, bool(secrets)


class _Threads:
    """A thread is ordered by time, so a note starts another wherever it goes back in time."""

    def __init__(self, source: str):
        self._source = self._name = source
        self._latest = ""
        self._starts: Counter[str] = Counter()

    def of(self, placed: Placed) -> str:
        # A card without a date gets that of its import.
        moment = f"{placed.moment:%Y-%m-%d %H:%M}" if placed.moment else "undated"
        if moment < self._latest:
            start = moment.removesuffix(" 00:00")
            self._starts[start] += 1
            repeat = f" ({self._starts[start]})" if self._starts[start] > 1 else ""
            self._name = f"{self._source}#{start}{repeat}"
        self._latest = moment
        return self._name
