"""Gives each passage the headings above it, and the moment that it is about."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import NamedTuple

from memsea.core.cards import TEXT_LIMITS
from memsea.importers.notes import dates
from memsea.importers.notes.passages import Heading, Passage, sentence_passages, shortened

TITLE_JOINT = " › "
LONGEST_HEADING = 120


class Placed(NamedTuple):
    passage: Passage
    headings: tuple[str, ...]
    """As many of the innermost as fit in a title."""
    moment: datetime | None


@dataclass
class _Section:
    heading: Heading
    headings: tuple[str, ...]
    moment: datetime | None
    year: int | None
    is_shown: bool = False  # in the title of some passage


class Outline:
    def __init__(self, title: str, moment: datetime | None, year: int | None):
        """The arguments are the whole note's."""
        headings = (shortened(title, LONGEST_HEADING),) if title else ()
        self._sections = [_Section(Heading(0, 0, title), headings, moment, year)]
        self._entry_moment = moment  # an entry's time holds for what follows it

    def place(self, parts: Iterable[Passage | Heading]) -> Iterator[Placed]:
        for part in parts:
            if isinstance(part, Passage):
                yield self._placed(part)
                continue
            yield from self._close(part.level)
            self._open(part)
            if len(part.text) > LONGEST_HEADING:
                yield from map(self._placed, sentence_passages(part.line, part.text))
        yield from self._close(1)

    def _open(self, heading: Heading) -> None:
        outer, text = self._sections[-1], shortened(heading.text, LONGEST_HEADING)
        headings = outer.headings if text in ("", *outer.headings[-1:]) else (*outer.headings, text)
        while len(TITLE_JOINT.join(headings)) > TEXT_LIMITS["title"]:
            headings = headings[1:]
        day, _, day_end = dates.last_date(text, outer.year) or (None, 0, 0)
        moment = _moved(outer.moment, day, dates.leading_time(text[day_end:]))
        year = day.year if day else dates.find_year(text) or outer.year
        self._sections.append(_Section(heading, headings, moment, year))
        if day or moment != outer.moment or not _on_same_day(moment, self._entry_moment):
            self._entry_moment = moment

    def _close(self, level: int) -> Iterator[Placed]:
        """A heading that is in no card's title becomes a card."""
        while (section := self._sections[-1]).heading.level >= level:
            self._sections.pop()
            if section.heading.text and not section.is_shown:
                passage = Passage(section.heading.line, section.headings[-1])
                yield Placed(passage, self._shown_headings(), self._entry_moment)

    def _placed(self, passage: Passage) -> Placed:
        is_dated = self._sections[-1].moment is not None
        own = [] if passage.is_verbatim else [passage.text]
        for text in [lead.text for lead in passage.leads] + own:
            day, clock = dates.leading_date_and_time(text, is_dated=is_dated)
            self._entry_moment = _moved(self._entry_moment, day, clock)
        return Placed(passage, self._shown_headings(), self._entry_moment)

    def _shown_headings(self) -> tuple[str, ...]:
        headings = self._sections[-1].headings
        for section in self._sections:
            section.is_shown |= bool(section.headings) and section.headings[-1] in headings
        return headings


def _moved(moment: datetime | None, day: date | None, clock: time | None) -> datetime | None:
    if day and (moment is None or day != moment.date()):
        moment = datetime.combine(day, time(), moment.tzinfo if moment else None)
    return datetime.combine(moment, clock, moment.tzinfo) if moment and clock else moment


def _on_same_day(first: datetime | None, second: datetime | None) -> bool:
    return first is not None and second is not None and first.date() == second.date()
