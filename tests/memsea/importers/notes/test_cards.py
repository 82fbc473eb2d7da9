import re
from pathlib import PurePosixPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsea.core.formats.records import parse_line
from memsea.importers.notes.cards import Note, note_cards


def found(text, place="notes/CLAUDE.md"):
    return list(note_cards(Note(place, PurePosixPath(place), text)))


def column(name, text, place="notes/CLAUDE.md"):
    return [each.fields[name] for each in found(text, place)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "- Database\n  - Runs on port 5433\n  - Migrations:\n    1. Stop the worker",
            ["Database: Runs on port 5433", "Database: Migrations: 1. Stop the worker"],
        ),
        ("- 订单库\n\t- 每晚备份", ["订单库：每晚备份"]),
        (
            "- Staging is shared with the QA team.\n  - Ask before a reset",
            [
                "Staging is shared with the QA team.",
                "Staging is shared with the QA team. Ask before a reset",
            ],
        ),
        (
            "Deploys are frozen in December. Never deploy:\n\n- on Fridays\n- alone",
            ["Deploys are frozen in December.", "Never deploy: on Fridays", "Never deploy: alone"],
        ),
        (
            "**Redis**: sessions are kept for a week. Nothing is persisted to disk.",
            [
                "**Redis**: sessions are kept for a week.",
                "**Redis**: Nothing is persisted to disk.",
            ],
        ),
        (
            "| Service | Port |\n|---|---|\n| api | 8080 |\n| `a|b` | | spare |",
            ["Service: api | Port: 8080", "Service: `a|b` | spare"],
        ),
        (
            "Tests take a minute. To run one:\n\n```sh\npytest. -x\n\n# Not a heading\n```",
            ["Tests take a minute.", "To run one:\n\n```sh\npytest. -x\n\n# Not a heading\n```"],
        ),
        ("- [ ] Move CI\n  - [x] Order runners", ["[ ] Move CI", "Move CI: [x] Order runners"]),
        ("> Locks are held\nfor five seconds.", ["Locks are held for five seconds."]),
        ("<!-- Ask ops. Twice. -->\n\n<br>", ["<!-- Ask ops. Twice. -->"]),
        ("[a]: https://a.example\n[b]: /b.md", ["[a]: https://a.example", "[b]: /b.md"]),
        ("# Plans\n\n## Nothing yet", ["Nothing yet"]),
    ],
)
def test_each_card_makes_sense_alone(text, expected):
    assert column("text", text) == expected


def test_cards_keep_their_headings_source_and_line():
    first, second = found("# Shop\n\n## Deploy\n\nAt noon.\n\n## 数据库\n\n**备份**\n每晚一次。")
    assert (first.origin, first.fields["title"]) == ("notes/CLAUDE.md:5", "Shop › Deploy")
    assert second.fields["title"] == "Shop › 数据库 › 备份"
    assert second.fields["sources"] == ["notes/CLAUDE.md"] == [second.fields["thread"]]
    assert column("title", "## Food\nLikes tea", "people/Alice.md") == ["Alice › Food"]


def test_indented_plain_text_is_prose():
    assert column("text", "    The kiln is serviced in May.", "a.txt") == [
        "The kiln is serviced in May."
    ]


def test_an_over_long_block_is_cut_between_lines():
    lines = [f"line {number}" for number in range(9000)]
    texts = column("text", "\n".join(["```py", *lines, "```"]))
    assert len(texts) == 3
    assert [line for text in texts for line in text.split("\n")[1:-1]] == lines


@pytest.mark.parametrize(
    ("place", "text", "moment"),
    [
        ("diary/2026-03-04.md", "- Fired", "2026-03-04T00:00:00"),
        ("日记/2026年3月4日.md", "- 09:30 开窑", "2026-03-04T09:30:00"),
        ("diary/2026/03/04.md", "- **9:30 PM** Fired", "2026-03-04T21:30:00"),
        ("diary/20260304.md", "- 下午3:05 开窑", "2026-03-04T15:05:00"),
        ("2026-03-04/standup.md", "### 09:30 Kiln\nFired", "2026-03-04T09:30:00"),
        ("2025-01-01.md", "## March 4th, 2026\nFired", "2026-03-04T00:00:00"),
        ("diary/2026.md", "## 3月4日 周三\n开窑", "2026-03-04T00:00:00"),
        ("log.txt", "2026/3/4 Wed\n09:30 Fired", "2026-03-04T09:30:00"),
        ("log.md", "- 2026-03-04 09:30 Fired", "2026-03-04T09:30:00"),
        ("2026-03-04.md", "- 2026-06-01 is the deadline", "2026-03-04T00:00:00"),
        ("2026-03-04.md", "- 2026-03-05: Fired", "2026-03-05T00:00:00"),
        ("25.03.2026.md", "Fired", "2026-03-25T00:00:00"),
        ("log.txt", "3/25/2026\nFired", "2026-03-25T00:00:00"),
        ("log.md", "- 09:30 Fired", None),
        ("log.md", "The lease ends on 2026-03-04.", None),
        ("2026-02-30.md", "Fired", None),
        ("2026-03-04/home/dev/notes/kiln.md", "Fired", None),
    ],
)
def test_diary_dates(place, text, moment):
    assert column("occurred_at", text, place) == [moment]


def test_a_date_that_could_be_read_two_ways_is_reported_once():
    first, second = found("03/04/2026\n- Fired\n- Glazed")
    assert first.fields["occurred_at"] is None
    assert "03/04/2026 could be day or month first" in first.note
    assert not second.note


def test_ordering_a_thread_by_time_gives_the_order_of_the_document():
    text = "Intro\n## 2026-03-05\n- 14:00 a\n- b\n## 2026-03-04\n- c\n## 2026-03-06\n- d"
    cards = [each.fields for each in found(text, "log.md")]
    assert [(card["thread"], card["occurred_at"]) for card in cards] == [
        ("log.md", None),
        *2 * [("log.md#2026-03-05 14:00", "2026-03-05T14:00:00")],
        ("log.md#2026-03-04", "2026-03-04T00:00:00"),
        ("log.md#2026-03-04", "2026-03-06T00:00:00"),
    ]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("We decided to keep MySQL.", "decision"),
        ("决定继续用 MySQL。", "decision"),
        ("- 09:30 Never push to main.", "preference"),
        ("提交信息必须用英文。", "preference"),
        ("The build crashes on ARM.", "pitfall"),
        ("代理不通，要换端口。", "pitfall"),
        ("Fixed the flaky login test.", "bugfix"),
        ("修复了登录报错。", "bugfix"),
        ("It turns out that DNS is cached.", "discovery"),
        ("## 踩坑\n端口是 8080。", "pitfall"),
        ("## Decisions\n### Storage\nThe old disk failed.", "decision"),
        ("The fixed fee is never refunded to a user.", "fact"),
        ("接口的超时时间是三十秒。", "fact"),
    ],
)
def test_kinds(text, kind):
    assert column("kind", text) == [kind]


def test_ids_outlast_new_lines_and_tell_days_and_headings_apart():
    before = column("id", "# Kiln\n1. Load it\n   - slowly\n2. Fire it")
    after = column("id", "# Kiln\nNew line\n\n1. Sweep it\n2. Load it\n   - slowly\n3. Fire it")
    assert after[2:] == before
    assert before[1] == "k3h5tvxb31nx773d"  # a change here would duplicate every imported note
    days = [column("id", "- Ran 5 km", f"2026/03/{day}/diary.md") for day in ("04", "05")]
    assert days[0] != days[1]
    assert len(set(column("id", "## Test\nOn Fridays\n## Live\nOn Fridays"))) == 2


OPENINGS = [
    *(
        "",
        "",
        "\n",
        "# ",
        "### ",
        "- ",
        "  - ",
        "      * ",
        "1. ",
        "- [ ] ",
        "> ",
        "> > - ",
        "    ",
    ),
    *("```", "~~~ ", "| ", "|-|-|\n", "---\n", "<div>", "<!-- ", "[x]: ", "**", "2026-03-04\n"),
    *("09:30 ", "-\n", "> " * 50, "- " * 30, "\t"),
]
JOINTS = [" ", " ", ". ", "。", "；", ": ", " | ", " (", ") ", ' "', "`", "**", " " + "长" * 170]
ENDINGS = ["", "", ":", "：", ".", " |", "**", "\n"]
LINES = st.tuples(
    st.sampled_from(OPENINGS),
    st.lists(st.sampled_from(JOINTS), max_size=5),
    st.sampled_from(ENDINGS),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(LINES, max_size=14), st.sampled_from(["a.md", "a.txt"]))
def test_no_word_is_lost(lines, place):
    text = "\n".join(
        opening + "".join(f"W{row}x{at}w{joint}" for at, joint in enumerate([*joints, ending]))
        for row, (opening, joints, ending) in enumerate(lines)
    )
    records = [parse_line(each.fields) for each in found(text, place)]
    kept = " ".join(f"{record.title} {record.text}" for record in records)
    assert [word for word in re.findall(r"W\d+x\d+w", text) if word not in kept] == []
