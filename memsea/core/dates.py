"""Finds calendar dates in text, for card files, imported notes and search queries alike.

An imported note's date is part of its cards' ids. So a new format here would give new ids to the
notes that use it, and importing them again would duplicate their cards.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import NamedTuple

YEAR = r"(?P<year>(?:19|20)\d\d)"
MONTH_NAMES = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTH_NAMES.split("|"), 1)}

_MONTH = rf"(?P<month>{MONTH_NAMES})\.?"
_DAY = r"(?P<day>\d\d?)"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th)?"

_FORMATS = [
    re.compile(rf"(?<![0-9a-z]){pattern}", re.IGNORECASE)
    for pattern in (
        # 2026-03-04, 2026/3/4, 2026年3月4日
        rf"{YEAR}(?:[-/._]| ?年[ /]?)(?P<month>\d\d?)(?:[-/._]| ?月[ /]?){_DAY}(?!\d)(?: ?[日号])?",
        # 20260304, perhaps with a time after it
        rf"{YEAR}(?P<month>\d\d)(?P<day>\d\d)(?=\d{{4}}(?:\d\d)?\b|T\d|[^0-9a-z]|\Z)",
        # 25/12/2026 and 12/25/2026, but not 03/04/2026, which could be either of two days
        rf"(?P<day>1[3-9]|[23]\d)[-/.](?P<month>\d\d?)[-/.]{YEAR}(?!\d)",
        rf"(?P<month>\d\d?)[-/.](?P<day>1[3-9]|[23]\d|(?P=month))[-/.]{YEAR}(?!\d)",
        # March 4th, 2026
        rf"{_MONTH} {_ORDINAL},? {YEAR}\b",
        # 4 March 2026, 4-Mar-2026
        rf"{_ORDINAL}[ -]{_MONTH},?[ -]{YEAR}\b",
    )
]
_FORMATS_WITHOUT_YEAR = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<!\d)(?P<month>\d\d?) ?月 ?{_DAY} ?[日号]",
        rf"\b{_MONTH} {_ORDINAL}\b",
        rf"\b{_ORDINAL} {_MONTH}(?![a-z])",
    )
]
# No date reaches this far from its year, so only the text around each run of years is searched.
_MARGIN = 24
_YEARS = re.compile(rf"(?:19|20)\d\d(?:.{{0,{2 * _MARGIN}}}?(?:19|20)\d\d)*", re.DOTALL)


class DateMatch(NamedTuple):
    date: date
    start: int
    end: int


def find_dates(text: str) -> Iterator[DateMatch]:
    """Yield each valid date that has a year, a month and a day, format by format.

    Two matches may overlap.
    """
    windows = [(run.start() - _MARGIN, run.end() + _MARGIN) for run in _YEARS.finditer(text)]
    if windows:
        yield from _valid_dates(
            match for each in _FORMATS for span in windows for match in each.finditer(text, *span)
        )


def find_dates_without_year(text: str, year: int) -> Iterator[DateMatch]:
    """Yield each valid month and day, such as "March 4", as a date in `year`."""
    for pattern in _FORMATS_WITHOUT_YEAR:
        yield from _valid_dates(pattern.finditer(text), year)


def _valid_dates(matches: Iterable[re.Match[str]], year: int = 0) -> Iterator[DateMatch]:
    for match in matches:
        with suppress(ValueError):
            month = MONTH_NUMBERS.get(match["month"][:3].lower()) or int(match["month"])
            day = date(year or int(match["year"]), month, int(match["day"]))
            yield DateMatch(day, *match.span())
