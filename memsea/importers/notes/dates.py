"""The days and times that diaries give in their paths, headings and entries."""

import re
from datetime import date, time

_MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
]
_MONTH_NAME = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + "|sept"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_NAMED_MONTH = rf"(?P<month>{_MONTH_NAME})\.?"
_DAY = r"(?P<day>\d{1,2})"
_ORDINAL = rf"{_DAY}(?:st|nd|rd|th)?"
_SEPARATOR = "[-/._]"

_SPELLINGS = [
    re.compile(rf"(?<![0-9a-z]){spelling}", re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}(?:{_SEPARATOR}| ?年[ /]?)(?P<month>\d\d?)(?:{_SEPARATOR}| ?月[ /]?)"
        rf"{_DAY}(?!\d)(?: ?[日号])?",
        rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?=\d{{4}}(?:\d\d)?\b|T\d|[^0-9a-z]|\Z)",
        # Only where one number is no month, since 03/04/2026 could be either of two days.
        rf"(?P<day>1[3-9]|[23]\d)[-/.](?P<month>\d\d?)[-/.]{_YEAR}(?!\d)",
        rf"(?P<month>\d\d?)[-/.](?P<day>1[3-9]|[23]\d|(?P=month))[-/.]{_YEAR}(?!\d)",
        rf"{_NAMED_MONTH} {_ORDINAL},? {_YEAR}\b",
        rf"{_ORDINAL}[ -]{_NAMED_MONTH},?[ -]{_YEAR}\b",
    )
]
_WITHOUT_YEAR = [
    re.compile(spelling, re.IGNORECASE)
    for spelling in (
        rf"(?<!\d)(?P<month>\d\d?) ?月 ?{_DAY} ?[日号]",
        rf"\b{_NAMED_MONTH} {_ORDINAL}\b",
        rf"\b{_ORDINAL} {_NAMED_MONTH}(?![a-z])",
    )
]
_LONE_YEAR = re.compile(rf"(?<![0-9A-Za-z]){_YEAR}(?![0-9A-Za-z])")
_EITHER_WAY = re.compile(r"(?<![\d.])\d\d?([-/.])\d\d?\1(?:19|20)\d\d(?!\d)")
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
_DECORATION = " \t*_[]()（）【】:：,，-—"


def find_day(text: str, year: int | None = None) -> tuple[date, int, int] | None:
    """The last date in the text, with where it starts and ends."""
    for spellings in _SPELLINGS, _WITHOUT_YEAR if year else []:
        matches = [found for spelling in spellings for found in spelling.finditer(text)]
        for found in sorted(matches, key=re.Match.end, reverse=True):
            if day := _as_date(found.groupdict(), year):
                return day, found.start(), found.end()
    return None


def find_year(text: str) -> int | None:
    return int(years[-1]) if (years := _LONE_YEAR.findall(text)) else None


def ambiguous_day(text: str) -> str:
    return found[0] if (found := _EITHER_WAY.search(text)) else ""


def is_only_day(text: str) -> bool:
    """Whether the text says nothing but a date, and perhaps its weekday."""
    if len(text) > 60:
        return False
    found = find_day(text, year=2000)
    day = text[found[1] : found[2]] if found else ambiguous_day(text)
    return bool(day) and not _WEEKDAY.sub("", text.replace(day, "")).strip(_DECORATION)


def leading_moment(text: str, *, is_dated: bool) -> tuple[date | None, time | None]:
    """The date and time that an entry starts with, as in "2026-03-04 09:30 Deployed".

    In a note that `is_dated` already, "2026-06-01 is the deadline" does not start another day.
    """
    opening = text[:24].lstrip(_DECORATION)
    if opening[:4].isdigit() and (found := find_day(opening)) and found[1] == 0:
        clock = leading_time(rest := opening[found[2] :])
        if clock or not is_dated or rest.lstrip()[:1] in _DECORATION:
            return found[0], clock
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


def _as_date(parts: dict[str, str], year: int | None) -> date | None:
    month = parts["month"].lower()
    try:
        number = int(month) if month.isdigit() else [m[:3] for m in _MONTHS].index(month[:3]) + 1
        return date(int(parts.get("year") or year or 0), number, int(parts["day"]))
    except ValueError:
        return None
