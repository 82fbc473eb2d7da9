"""Gives each passage the headings above it, and the date and time that it is about."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import NamedTuple

from memsea.core.cards import TEXT_LIMITS
from memsea.importers.notes import dates
from memsea.importers.notes.passages import Heading, Passage, sentence_passages, truncate

TITLE_SEPARATOR = " › "
MAX_HEADING_CHARS = 120


class PassageInContext(NamedTuple):
    passage: Passage
    headings: tuple[str, ...]
    """As many of the innermost as fit in a title."""
    occurred_at: datetime | None


@dataclass
class _Section:
    heading: Heading
    headings: tuple[str, ...]
    occurred_at: datetime | None
    year: int | None
    is_shown: bool = False  # in the title of some passage


class Outline:
    def __init__(self, title: str, occurred_at: datetime | None, year: int | None):
        """Start from the title, date and year of the whole note."""
        headings = (truncate(title, MAX_HEADING_CHARS),) if title else ()
        self._sections = [_Section(Heading(0, 0, title), headings, occurred_at, year)]
        self._entry_time = occurred_at  # an entry's time holds for what follows it

    def annotate(self, parts: Iterable[Passage | Heading]) -> Iterator[PassageInContext]:
        for part in parts:
            if isinstance(part, Passage):
                yield self._in_context(part)
                continue
            yield from self._close(part.level)
            self._open(part)
            if len(part.text) > MAX_HEADING_CHARS:
                yield from map(self._in_context, sentence_passages(part.line, part.text))
        yield from self._close(1)

    def _open(self, heading: Heading) -> None:
        outer, text = self._sections[-1], truncate(heading.text, MAX_HEADING_CHARS)
        headings = outer.headings if text in ("", *outer.headings[-1:]) else (*outer.headings, text)
        while len(TITLE_SEPARATOR.join(headings)) > TEXT_LIMITS["title"]:
            headings = headings[1:]
        day, _, day_end = dates.last_date(text, outer.year) or (None, 0, 0)
        clock = dates.leading_time(text[day_end:])
        occurred_at = _with_date_and_time(outer.occurred_at, day, clock)
        year = day.year if day else dates.find_year(text) or outer.year
        self._sections.append(_Section(heading, headings, occurred_at, year))
        has_own_time = day or occurred_at != outer.occurred_at
        if has_own_time or not _on_same_day(occurred_at, self._entry_time):
            self._entry_time = occurred_at

    def _close(self, level: int) -> Iterator[PassageInContext]:
        """End the sections down to `level`. A heading that is in no card's title becomes a card."""
        while (section := self._sections[-1]).heading.level >= level:
            self._sections.pop()
            if section.heading.text and not section.is_shown:
                passage = Passage(section.heading.line, section.headings[-1])
                yield PassageInContext(passage, self._shown_headings(), self._entry_time)

    def _in_context(self, passage: Passage) -> PassageInContext:
        is_dated = self._sections[-1].occurred_at is not None
        own = [] if passage.is_verbatim else [passage.text]
        for text in [prefix.text for prefix in passage.prefixes] + own:
            day, clock = dates.leading_date_and_time(text, is_dated=is_dated)
            self._entry_time = _with_date_and_time(self._entry_time, day, clock)
        return PassageInContext(passage, self._shown_headings(), self._entry_time)

    def _shown_headings(self) -> tuple[str, ...]:
        headings = self._sections[-1].headings
        for section in self._sections:
            section.is_shown |= bool(section.headings) and section.headings[-1] in headings
        return headings


def _with_date_and_time(
    base: datetime | None, day: date | None, clock: time | None
) -> datetime | None:
    if day and (base is None or day != base.date()):
        base = datetime.combine(day, time(), base.tzinfo if base else None)
    return datetime.combine(base, clock, base.tzinfo) if base and clock else base


def _on_same_day(first: datetime | None, second: datetime | None) -> bool:
    return first is not None and second is not None and first.date() == second.date()
