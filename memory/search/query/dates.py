"""Finds the periods that a query names, in English or Chinese.

General date parsers return instants rather than periods, and are slow for every prompt to pay for.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from memsea.core.dates import MONTH_NAMES, MONTH_NUMBERS, YEAR, DateMatch, find_dates

_Days = tuple[date, date]  # The first day, and the day after the last.
_Reader = Callable[[re.Match[str], date], list[_Days]]

_MAX_MENTIONS = 4
_YEARS_SEARCHED = 10  # How far back "4 May" may mean.
_RECENT_DAYS = 14

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_SEASONS |= {"春": 3, "夏": 6, "秋": 9, "冬": 12}
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COUNTS |= {"seven": 7, "eight": 8, "nine": 9, "ten": 10, "eleven": 11, "twelve": 12}
_VAGUE_COUNTS = ("few", "a few", "several", "couple of", "a couple of", "几")
_CHINESE_DIGITS = str.maketrans("〇零一二两三四五六七八九", "001223456789")
_UNITS = {"天": "day", "日": "day", "周": "week", "星期": "week", "礼拜": "week"}
_UNITS |= {"月": "month", "年": "year", "季度": "quarter", "周末": "weekend"}
_STEPS = {"last": -1, "previous": -1, "this": 0, "next": 1, "上上": -2, "上": -1, "这": 0, "本": 0}
_STEPS |= {"下": 1, "前": -2, "去": -1, "今": 0, "明": 1}
_NAMED_DAYS = {"day before yesterday": -2, "yesterday": -1, "last night": -1, "today": 0}
_NAMED_DAYS |= {"tonight": 0, "this morning": 0, "this afternoon": 0, "tomorrow": 1}
_NAMED_DAYS |= {"大前天": -3, "前天": -2, "昨天": -1, "昨日": -1, "昨晚": -1, "今天": 0, "今日": 0}
_NAMED_DAYS |= {"今早": 0, "今晚": 0, "明天": 1, "后天": 2}


class Period(NamedTuple):
    """From `start` up to `end`, in epoch seconds."""

    start: float
    end: float


def find_periods(text: str, *, now: float, time_zone: str) -> list[Period]:
    """Return the periods that the text names. A date without a year gives one for each year.

    Full-width characters must already be folded to ASCII.
    """
    text = text.lower()
    if not _HINT.search(text):
        return []
    zone = ZoneInfo(time_zone)
    return [
        Period(*(datetime.combine(day, time(), zone).timestamp() for day in days))
        for days in _mentions(text, datetime.fromtimestamp(now, zone).date())
    ]


def without_dates(text: str) -> str:
    """Return the text, folded as for `find_periods`, with spaces in place of each date."""
    text = text.lower()
    if dates := list(_full_dates(text)):
        text = _blank_out(text, dates, " ")
        if not _HINT.search(text):
            return text
    for pattern, _ in _RULES:
        text = pattern.sub(" ", text)
    return text


def _mentions(text: str, today: date) -> Iterator[_Days]:
    if dates := list(islice(_full_dates(text), _MAX_MENTIONS)):
        yield from (_unit_around(found.date, "day") for found in dates)
        text = _blank_out(text, dates, "|")
        if not _HINT.search(text):
            return
    remaining = _MAX_MENTIONS - len(dates)
    for pattern, read in _RULES:
        while remaining and (match := pattern.search(text)):
            remaining -= 1
            text = f"{text[: match.start()]}|{text[match.end() :]}"
            try:
                yield from read(match, today)
            except (ValueError, OverflowError):
                continue  # Shaped like a date, but not one: 31 February.


def _full_dates(text: str) -> Iterator[DateMatch]:
    """Yield the dates with a year, month and day, except those that are likely something else."""
    taken: set[int] = set()
    for found in find_dates(text):
        span = range(found.start, found.end)
        if taken.isdisjoint(span) and not _is_other_number(text, found):
            taken.update(span)
            yield found


def _is_other_number(text: str, found: DateMatch) -> bool:
    """Whether it reads as a version, an id or a count. A query, unlike a diary, has many."""
    written = text[found.start : found.end]
    before, after = text[max(found.start - 40, 0) : found.start], text[found.end : found.end + 2]
    if not written.isascii():  # 2026年3月4个项目 counts projects, and 2026年3-4月 is two months
        return written[-1].isdigit() and after.lstrip()[:1].isalpha()
    if _UNMISTAKABLE_DATE.fullmatch(written):
        return before.endswith(".") and before[-2:-1].isdigit()
    has_mixed_separators = len(set(written) & set("-/._")) > 1  # 2023.5-1
    if has_mixed_separators or _JOINED_BEFORE.search(before) or _JOINED_AFTER.match(after):
        return True
    return written.replace(".", "").isdigit() and bool(_NUMBER_LABEL.search(before))


def _blank_out(text: str, dates: Iterable[DateMatch], filler: str) -> str:
    kept, position = [], 0
    for found in sorted(dates, key=lambda found: found.start):
        kept.append(text[position : found.start])
        position = found.end
    return filler.join([*kept, text[position:]])


def _calendar_date(match: re.Match[str], today: date) -> list[_Days]:
    found = match.groupdict()
    years = _years(found, today)
    if found.get("season"):
        firsts = [date(year, _SEASONS[found["season"]], 1) for year in years]
        return [(first, _add_months(first, 3)) for first in firsts]
    if found.get("month_step"):
        month = _add_months(today, _STEPS[found["month_step"]])
        return [_unit_around(month.replace(day=_number(found["day"])), "day")]
    if not found.get("month"):
        return [_unit_around(date(year, 1, 1), "year") for year in years]
    month_number = MONTH_NUMBERS.get(found["month"][:3]) or _number(found["month"])
    if not found.get("day"):
        return [_unit_around(date(year, month_number, 1), "month") for year in years]
    day = _number(found["day"])
    if (month_number, day) == (2, 29):
        years = [year for year in years if year % 4 == 0]
    return [_unit_around(date(year, month_number, day), "day") for year in years]


def _years(found: dict[str, str], today: date) -> list[int]:
    if found.get("year"):
        return [_number(found["year"])]
    if found.get("year_step"):
        return [today.year + _STEPS[found["year_step"]]]
    return list(range(today.year, today.year - _YEARS_SEARCHED, -1))


def _last_named(match: re.Match[str], today: date) -> list[_Days]:
    """As in "last March": the latest one that is over."""
    return [days for days in _calendar_date(match, today) if days[1] <= today][:1]


def _named_day(match: re.Match[str], today: date) -> list[_Days]:
    return [_unit_around(today + timedelta(_NAMED_DAYS[match.group()]), "day")]


def _weekday(match: re.Match[str], today: date) -> list[_Days]:
    name, step = match["weekday"], match["step"]
    weekday = _WEEKDAYS.index(name) if name in _WEEKDAYS else "一二三四五六日天".index(name)
    this_week = today + timedelta(min(weekday, 6) - today.weekday())
    latest = this_week if this_week <= today else this_week - timedelta(7)
    days = {this_week + timedelta(7 * _STEPS[step])} if step else {latest}
    if step == "last" and latest < today:
        days.add(latest)  # Said on a Friday, "last Monday" may be either of two.
    return [_unit_around(day, "day") for day in sorted(days)]


def _stepped_unit(match: re.Match[str], today: date) -> list[_Days]:
    unit = _UNITS.get(match["unit"], match["unit"])
    return [_unit_around(_shift(today, unit, _STEPS[match["step"]]), unit)]


def _units_ago(match: re.Match[str], today: date) -> list[_Days]:
    unit = _UNITS.get(match["unit"], match["unit"])
    fewest, most = _count_range(match["count"])
    first, last = (_unit_around(_shift(today, unit, -count), unit) for count in (most, fewest))
    return [(first[0], last[1])]


def _trailing_units(match: re.Match[str], today: date) -> list[_Days]:
    unit = _UNITS.get(match["unit"], match["unit"])
    most = _count_range(match["count"] or "1")[1]
    start = _shift(today, unit, -most)
    if unit not in ("day", "week"):
        start += timedelta(today.day - 1)
    return [(start, today + timedelta(1))]


def _recently(match: re.Match[str], today: date) -> list[_Days]:
    return [(today - timedelta(_RECENT_DAYS), today + timedelta(1))]


def _count_range(count: str) -> tuple[int, int]:
    return (2, 5) if count in _VAGUE_COUNTS else (_number(count),) * 2


def _number(text: str) -> int:
    if text in _COUNTS:
        return _COUNTS[text]
    tens, ten, units = text.translate(_CHINESE_DIGITS).partition("十")
    return int(tens or 1) * 10 + int(units or 0) if ten else int(tens)


def _shift(day: date, unit: str, count: int) -> date:
    if unit in ("day", "week", "weekend"):
        return day + timedelta(count if unit == "day" else count * 7)
    return _add_months(day, count * {"month": 1, "quarter": 3, "year": 12}[unit])


def _unit_around(day: date, unit: str) -> _Days:
    if unit == "day":
        return day, day + timedelta(1)
    if unit in ("week", "weekend"):
        monday = day - timedelta(day.weekday())
        return monday + timedelta(5 if unit == "weekend" else 0), monday + timedelta(7)
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    first = _add_months(day, -((day.month - 1) % months))
    return first, _add_months(first, months)


def _add_months(day: date, count: int) -> date:
    """The first day of the month `count` months on."""
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, 1)


_MONTH = rf"(?P<month>{MONTH_NAMES})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = rf"{YEAR}(?!\d|(?P<separator>[-/._])\d\d?(?P=separator)\d)"  # not that of 2023-13-45
_OF_YEAR = rf"(?:,? ?(?:of )?(?:{_YEAR}|(?P<year_step>last|this|next) year))"
_SEASON = "(?P<season>spring|summer|autumn|fall|winter)"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join([*_VAGUE_COUNTS, *_COUNTS])})"
_UNIT = "(?P<unit>day|week|month|year)s?"
_STEPPED_UNIT = "(?P<unit>weekend|week|month|quarter|year)"
_ZH_NUMBER = r"\d{1,2}|[一二三四五六七八九十]{1,3}"
_ZH_YEAR_NUMBER = r"(?:19|20)\d\d|[一二][〇零九][〇零一二三四五六七八九]{2}"
_ZH_YEAR = rf"(?:(?P<year>{_ZH_YEAR_NUMBER}) ?|(?P<year_step>[前去今明]))年"
_ZH_DAY = rf" ?(?P<day>{_ZH_NUMBER}) ?[日号]"
_ZH_COUNT = r"(?P<count>\d{1,3}|[一二两三四五六七八九十]{1,3}|几) ?个?"
_ZH_UNIT = "(?P<unit>天|日|周|星期|礼拜|月|年)"
_ZH_STEP = "(?P<step>上上|上|这|本|下)一?个?"

_UNMISTAKABLE_DATE = re.compile(r"\d{4}([-/])\d+\1\d+|.* .*")
# Part of a longer token: INV-20260304, #20260304, pytz==2026.3.4, 20260304_add_users, 2023.5.4.1
_JOINED_BEFORE = re.compile(r"(?:[a-z0-9][-_.]|[#@^$]|[=<>~]=)\Z")
_JOINED_AFTER = re.compile(r"[-_.+][a-z0-9]|(?!t\d)[a-z0-9]")
_NUMBER_LABEL = re.compile(
    r"(?:\b(?:v|ver|version|release|build|commit|id|no|number|order|invoice|ticket|issue|job|pr)"
    r"|\b(?:upgrade|downgrade|bump|pin)\w*(?: \S+){0,3} (?:to|from)|版本|[单号]|[升降]级[到至])"
    r"(?: is)?[ .:=是为]*\Z",
    re.ASCII,
)

# Most queries name no date, and this one search says so.
_HINT = re.compile(
    rf"(?:19|20)\d\d|[天日周月年晚早]|星期|礼拜|季度|最近|近期|day|week|month|year|quarter|night|morning"
    rf"|noon|tomorrow|recently|lately|\b(?:{MONTH_NAMES}|{_SEASON})\b",
    re.ASCII,
)

# What `find_dates` leaves: partial and relative dates, and dates in words. The more specific forms
# come first, and each match is hidden from the rules after it.
_SOURCES: list[tuple[str, _Reader]] = [
    (rf"(?<![\d.-]){_YEAR}[-/](?P<month>0[1-9]|1[0-2])(?![\d-])", _calendar_date),
    (rf"\b{_DAY} (?:of )?{_MONTH}{_OF_YEAR}?", _calendar_date),
    (rf"\b{_MONTH} (?:the )?{_DAY}{_OF_YEAR}?", _calendar_date),
    (rf"\b{_MONTH}{_OF_YEAR}", _calendar_date),
    (rf"\b{_SEASON}{_OF_YEAR}", _calendar_date),
    (rf"\blast (?:{_MONTH}|{_SEASON}\b)", _last_named),
    (rf"\b(?:in|during|of|from|early|late|mid|this(?! may))[ -]{_MONTH}", _calendar_date),
    (rf"\b(?:in|during|of|from|year) {_YEAR}", _calendar_date),
    (rf"(?:{_ZH_YEAR} ?)?(?<!\d)(?P<month>{_ZH_NUMBER}) ?月(?:{_ZH_DAY})?", _calendar_date),
    (rf"(?P<month_step>上上|上|这|本|下)个?月{_ZH_DAY}", _calendar_date),
    (rf"{_ZH_YEAR}(?:的?(?P<season>[春夏秋冬])[天季])?", _calendar_date),
    (rf"\b(?:(?:past|last) {_COUNT}|past|in the last) {_UNIT}\b", _trailing_units),
    (rf"(?:最近|过去|近|这(?=[几两])|前(?=[几两]))的? ?{_ZH_COUNT}{_ZH_UNIT}", _trailing_units),
    (rf"\b{_COUNT} {_UNIT} ago\b", _units_ago),
    (rf"{_ZH_COUNT}{_ZH_UNIT}[以之]?前", _units_ago),
    ("|".join(_NAMED_DAYS), _named_day),
    (rf"\b(?:(?P<step>last|this|next)|on) (?P<weekday>{'|'.join(_WEEKDAYS)})\b", _weekday),
    (rf"(?<!每)(?:{_ZH_STEP})?(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天])", _weekday),
    (rf"\b(?P<step>last|previous|this|next) {_STEPPED_UNIT}\b", _stepped_unit),
    (rf"{_ZH_STEP}(?P<unit>周末|周|星期|礼拜|月|季度)", _stepped_unit),
    (r"\b(?:recently|lately)\b|最近|近期", _recently),
]
# ASCII word boundaries let an English date stand right beside Chinese text.
_RULES = [(re.compile(source, re.ASCII), read) for source, read in _SOURCES]
