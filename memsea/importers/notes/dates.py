"""Reads the dates and times that diaries give in their paths, headings and entries."""

import re
from datetime import date, time

from memsea.core.dates import YEAR, DateMatch, find_dates, find_dates_without_year

_LONE_YEAR = re.compile(rf"(?<![0-9A-Za-z]){YEAR}(?![0-9A-Za-z])")
_AMBIGUOUS_DATE = re.compile(r"(?<![\d.])\d\d?([-/.])\d\d?\1(?:19|20)\d\d(?!\d)")
_WEEKDAY = re.compile(
    r"(?i)(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b"
    r"|(?:星期|周)[一二三四五六日天]"
)
_OPENING = r"[\s*_\[(（【]{0,4}"
_TIME = re.compile(
    rf"{_OPENING}T?(?P<part>[上中下]午|晚上|早上|凌晨)? ?"
    r"(?P<hour>[01]?\d|2[0-3])[:：](?P<minute>[0-5]\d)"
    r"(?!\d)(?::[0-5]\d)? ?(?P<half>(?i:[ap]\.?m\b))?"
)
_PUNCTUATION = " \t*_[]()（）【】:：,，-—"


def last_date(text: str, year: int | None = None) -> DateMatch | None:
    """Return the last date in the text. If none has a year, one without is taken in `year`."""
    found = list(find_dates(text))
    if year and not found:
        found = list(find_dates_without_year(text, year))
    return max(found, key=lambda match: match.end, default=None)


def find_year(text: str) -> int | None:
    return int(years[-1]) if (years := _LONE_YEAR.findall(text)) else None


def ambiguous_date(text: str) -> str:
    return found[0] if (found := _AMBIGUOUS_DATE.search(text)) else ""


def is_only_date(text: str) -> bool:
    """Whether the text says nothing but a date, and perhaps its weekday."""
    if len(text) > 60:
        return False
    found = last_date(text, year=2000)
    day = text[found.start : found.end] if found else ambiguous_date(text)
    return bool(day) and not _WEEKDAY.sub("", text.replace(day, "")).strip(_PUNCTUATION)


def leading_date_and_time(text: str, *, is_dated: bool) -> tuple[date | None, time | None]:
    """The date and time that an entry starts with, as in "2026-03-04 09:30 Deployed".

    In a note that `is_dated` already, "2026-06-01 is the deadline" does not start another day.
    """
    opening = text[:24].lstrip(_PUNCTUATION)
    if opening[:4].isdigit() and (found := last_date(opening)) and found.start == 0:
        clock = leading_time(rest := opening[found.end :])
        if clock or not is_dated or rest.lstrip()[:1] in _PUNCTUATION:
            return found.date, clock
    return None, leading_time(text)


def leading_time(text: str) -> time | None:
    if not (found := _TIME.match(text)):
        return None
    hour, half = int(found["hour"]), (found["half"] or "").lower()[:1]
    if half == "p" or found["part"] in ("下午", "晚上"):
        hour = hour % 12 + 12
    elif half == "a":
        hour %= 12
    return time(hour, int(found["minute"]))
