"""Parses the date and time in a file's front matter, in the formats that people write."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime

from memsea.core.dates import find_dates

_EXAMPLE = "Write it like 2026-05-04 or 2026-05-04T09:30:00+08:00"
_EPOCH = re.compile(r"([0-9]{10})(?:([0-9]{3})|\.([0-9]+))?")
_REWRITES = [
    (r"(\d+) *年 *(\d+) *月 *(\d+) *[日号]?", r"\1-\2-\3 "),
    (r"\(?(星期|周)[一二三四五六日天]\)?", " "),
    (r"(\d+) *[点时] *(\d+) *分 *(\d+) *秒", r"\1:\2:\3"),
    (r"(\d+) *[点时] *(\d+) *分?", r"\1:\2"),
    (r"(\d+) *[点时]", r"\1:00"),
    (r"(上午|早上|凌晨) *([\d:]+)", r"\2 AM"),
    # 晚上12:30 is past midnight, and it is not clear of which day.
    (r"(下午|晚上(?! *(?:12|0?[0-4]):)) *([\d:]+)", r"\2 PM"),
    (r"\(.*\)$", ""),  # JavaScript adds the zone's name
    (r"(?:GMT|UTC)(?=[+-]\d)", ""),  # dateutil would reverse the sign, as POSIX does
]
_MAX_CHARS = 100


def parse_timestamp(value: str) -> str:
    """Return ISO 8601, without a zone if it names none. A ValueError gives the cause and fix."""
    if epoch := _EPOCH.fullmatch(value):
        seconds = float(f"{epoch[1]}.{epoch[2] or epoch[3] or 0}")
        return datetime.fromtimestamp(seconds, UTC).isoformat()
    with suppress(ValueError):
        return datetime.fromisoformat(value.upper()).isoformat()
    candidates = _interpretations(value) if len(value) <= _MAX_CHARS else []
    if len(candidates) > 1:
        raise ValueError(f"could be {candidates[0][:10]} or {candidates[1][:10]}. {_EXAMPLE}")
    if not candidates:
        raise ValueError(f"is not a whole date with a clear time zone, or none. {_EXAMPLE}")
    return candidates[0]


def _interpretations(value: str) -> list[str]:
    """Return each ISO 8601 time that the value could mean."""
    from dateutil import parser  # slow to import, and most files use ISO 8601

    text = unicodedata.normalize("NFKC", value)
    if found := next(find_dates(text), None):
        text = f"{found.date} {text[: found.start]} {text[found.end :].lstrip('_')}"
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    # Nobody writes the year, then the day, then the month.
    orders = [(False, True)]
    if not re.match(r"\d{4}", text):
        orders += [(False, False), (True, False)]

    def read(day_first: bool, year_first: bool, default: datetime) -> str:
        options = {"dayfirst": day_first, "yearfirst": year_first, "tzinfos": _offset}
        return parser.parse(text, default=default, **options).isoformat()

    try:
        # A part that is left out shows as a difference between two defaults.
        one, other = (datetime.fromisoformat(day) for day in ("2000-01-01", "2004-03-03"))
        if read(*orders[0], one) != read(*orders[0], other):
            return []
        return sorted({read(*order, one) for order in orders})
    except (ValueError, ArithmeticError):
        return []


def _offset(zone_name: str | None, seconds: int | None) -> int | None:
    if zone_name and seconds is None:
        raise ValueError("names such as CST stand for several zones")
    return seconds
