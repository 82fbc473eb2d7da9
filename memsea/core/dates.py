"""Dates and times as people spell them in files."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime

_EXAMPLE = "Write it like 2026-05-04 or 2026-05-04T09:30:00+08:00"
_EPOCH = re.compile(r"([0-9]{10})(?:([0-9]{3})|\.([0-9]+))?")
_RESPELLINGS = [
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
_LONGEST = 100


def read_moment(spelt: str) -> str:
    """As ISO 8601, without a zone if it names none. The ValueError gives the cause and the fix."""
    if epoch := _EPOCH.fullmatch(spelt):
        seconds = float(f"{epoch[1]}.{epoch[2] or epoch[3] or 0}")
        return datetime.fromtimestamp(seconds, UTC).isoformat()
    with suppress(ValueError):
        return datetime.fromisoformat(spelt.upper()).isoformat()
    readings = _readings(spelt) if len(spelt) <= _LONGEST else []
    if len(readings) > 1:
        raise ValueError(f"could be {readings[0][:10]} or {readings[1][:10]}. {_EXAMPLE}")
    if not readings:
        raise ValueError(f"is not a whole date with a clear time zone, or none. {_EXAMPLE}")
    return readings[0]


def _readings(spelt: str) -> list[str]:
    from dateutil import parser  # slow to import, and most files use ISO 8601

    text = unicodedata.normalize("NFKC", spelt)
    for pattern, respelt in _RESPELLINGS:
        text = re.sub(pattern, respelt, text)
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
