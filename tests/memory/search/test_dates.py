from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from memory.search.query.dates import find_periods
from tests.memory.search.stores import NOW


def days(text, now=NOW, time_zone="UTC"):
    """Each period's first and last day."""
    zone = ZoneInfo(time_zone)
    return [
        " ".join(f"{datetime.fromtimestamp(time, zone):%Y-%m-%d}" for time in (start, end - 1))
        for start, end in find_periods(text, now=now, time_zone=time_zone)
    ]


@pytest.mark.parametrize(
    ("expected", "texts"),
    [
        ("2023-05-04 2023-05-04", ["on 4 May, 2023", "May 4th 2023", "2023-05-04", "2023/5/4"]),
        ("2023-05-04 2023-05-04", ["2023年5月4号", "二〇二三年五月四日", "在2023-05-04那天"]),
        ("2023-05-01 2023-05-31", ["in May 2023", "2023年5月", "2023-05"]),
        ("2025-01-01 2025-12-31", ["in 2025", "last year", "去年", "2025年", "a year ago"]),
        ("2025-05-01 2025-05-31", ["last May", "May last year", "去年五月"]),
        ("2025-06-01 2025-08-31", ["summer 2025", "last summer", "去年夏天"]),
        ("2026-03-17 2026-03-17", ["yesterday", "昨天", "on Tuesday", "周二"]),
        ("2026-03-16 2026-03-16", ["the day before yesterday", "前天", "2 days ago", "两天前"]),
        ("2026-03-11 2026-03-11", ["last Wednesday", "上周三", "上个星期三"]),
        ("2026-03-09 2026-03-15", ["last week", "上周", "a week ago"]),
        ("2026-03-02 2026-03-08", ["two weeks ago", "上上周"]),
        ("2026-03-14 2026-03-15", ["last weekend", "上周末"]),
        ("2026-02-01 2026-02-28", ["last month", "上个月"]),
        ("2026-02-21 2026-02-21", ["上个月二十一号"]),
        ("2025-10-01 2025-12-31", ["last quarter", "上季度"]),
        ("2026-03-15 2026-03-18", ["the past 3 days", "last three days", "最近三天"]),
        ("2026-02-18 2026-03-18", ["in the last month", "the past month", "过去一个月"]),
    ],
)
def test_periods(expected, texts):
    assert {text: days(text) for text in texts} == {text: [expected] for text in texts}


@pytest.mark.parametrize("text", ["5月4号", "on May 4", "在May 4的会议"])
def test_a_date_without_a_year_may_be_in_any_recent_one(text):
    assert {"2025-05-04 2025-05-04", "2019-05-04 2019-05-04"} < set(days(text))


@pytest.mark.parametrize(
    "text",
    [
        *("this may fail", "port 2023", "version 1.2023.5.4", "march the rows", "2023-13-45"),
        *("31 February 2023", "每周三开会", "持续三个月", "13月", "0月0号", "十十十月"),
    ],
)
def test_what_only_looks_like_a_date(text):
    assert days(text) == []


def test_days_follow_the_time_zone():
    late = datetime(2026, 3, 18, 20, tzinfo=UTC).timestamp()
    assert days("yesterday", late, "Asia/Shanghai") == ["2026-03-18 2026-03-18"]
    ((start, end),) = find_periods("8 March 2026", now=NOW, time_zone="America/New_York")
    assert end - start == 23 * 3_600
