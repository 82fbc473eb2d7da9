"""Card files, diaries and search queries read the same calendar dates."""

from datetime import UTC, date, datetime
from pathlib import PurePosixPath

import pytest

from memory.search.query.dates import find_periods, without_dates
from memsea.core.errors import InvalidInput
from memsea.core.formats.card_file import read_card_file
from memsea.importers.notes.cards import Note, note_cards

DATES = {
    date(2026, 3, 4): [
        *("2026-03-04", "2026/3/4", "2026.03.04", "2026_03_04", "20260304", "20260304T0930"),
        *("2026年3月4日", "2026 年 3 月 4 号", "2026年3月4", "2026年/3月/4日"),
        *("March 4, 2026", "Mar. 4th 2026", "4 March 2026", "4th Mar, 2026", "4-Mar-2026"),
        "04-MAR-2026",
    ],
    date(2026, 12, 25): ["25/12/2026", "12/25/2026", "25.12.2026", "25-12-2026", "12-25-2026"],
    date(2026, 3, 3): ["03/03/2026", "3.3.2026"],
    date(2024, 2, 29): ["2024-02-29", "29/2/2024", "29-Feb-2024"],
    date(1999, 9, 30): ["Sept 30, 1999", "September 30th, 1999", "19990930"],
    None: [
        *("03/04/2026", "3.4.2026", "03-04-2026"),  # ambiguous
        *("2026-02-30", "2026/05/45", "20261304", "31/02/2026", "31-Feb-2026", "13/13/2026"),
        *("v2026.3.4", "a20260304", "202603041", "20260304f"),
    ],
}


def in_card_file(written):
    try:
        fields = read_card_file(f"---\nts: {written}\n---\nText\n", "a.md").fields
    except InvalidInput:
        return None
    return datetime.fromisoformat(fields["occurred_at"]).date()


def diary_card(written):
    (card,) = note_cards(Note("log.md", PurePosixPath("log.md"), f"## {written}\nFired the kiln"))
    return card.fields


def in_diary(written):
    occurred_at = diary_card(written)["occurred_at"]
    return occurred_at and datetime.fromisoformat(occurred_at).date()


def in_query(written):
    periods = find_periods(f"what happened on {written}?", now=1.8e9, time_zone="UTC")
    if not periods:
        return None
    ((start, end),) = periods
    assert end - start == 86_400
    return datetime.fromtimestamp(start, UTC).date()


@pytest.mark.parametrize("read", [in_card_file, in_diary, in_query])
@pytest.mark.parametrize("expected", DATES, ids=str)
def test_every_reader_gives_the_same_date(read, expected):
    assert {text: read(text) for text in DATES[expected]} == dict.fromkeys(
        DATES[expected], expected
    )


@pytest.mark.parametrize(
    "text",
    [
        *("version 2026.3.4", "pytz==2026.3.4", "1.2026.3.4", "from 2026.3.4.1", "2026.3-4"),
        *("10.13.5.2026", "upgrade the driver to 1.13.2026", "版本2026.3.4", "tool@2026.3.4"),
        *("INV-20260304", "#20260304", "order 20260304", "ticket no. 20260304", "id=20260304"),
        *("20260304_add_users", "20260304120000", "20260304-ab12-4c3d", "订单号是20260304"),
    ],
)
def test_a_query_takes_no_version_or_id_for_a_date(text):
    assert in_query(text) is None
    assert without_dates(text) == text.lower()


@pytest.mark.parametrize("text", ["2026年3月4个项目", "2026-03/04"])
def test_a_number_after_a_month_is_not_always_its_day(text):
    ((start, end),) = find_periods(text, now=1.8e9, time_zone="UTC")
    assert end - start == 31 * 86_400


def test_a_query_loses_its_dates_and_keeps_its_topic():
    assert without_dates("kiln 25/12/2026 or 4-Mar-2026 glaze").split() == ["kiln", "or", "glaze"]


@pytest.mark.parametrize(
    ("written", "card_id"),
    [
        ("25/12/2026", "f460y82a0x2s0jdy"),
        ("4-Mar-2026", "8a7hsbrmspebvygk"),
        ("2026年3月4日", "maw7pevpa8b04v5w"),
        ("03/04/2026", "syem0vxnmg98z6p6"),
        ("4th of March 2026", "xpssy5qfz9565sde"),
        ("二〇二六年三月四日", "kcefzb5eqmy8gt6n"),
    ],
)
def test_the_ids_of_imported_cards_do_not_change(written, card_id):
    assert diary_card(written)["id"] == card_id
