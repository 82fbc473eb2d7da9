import pytest

from memsea.importers.notes.sentences import MAX_SENTENCE_CHARS, split_sentences, unwrap


@pytest.mark.parametrize(
    "text",
    [
        "Ask Dr. Chen or J. R. Wu about the U.S. Region, e.g. Ohio vs. Oregon.",
        "The upgrade to v2.3.1 costs 4.50 dollars, approx. Half of the budget.",
        "The reference is at https://example.com/a.B?q=一二三四五六七八九十!Yes and nowhere else.",
        "The log prints `Done here now. Shutting down now.` before every restart.",
        'The banner reads "Closed for the night. Come back tomorrow." until six.',
        "The banner reads 'Closed for the night. Come back tomorrow' until six.",
        "The job retries (twice at the most (see the log). Never more than that) and stops.",
        "We waited for the vendor... Nothing came of the waiting.",
        "运维负责人当时说：“周五不能发布。出了问题没有人值班。”大家都没有意见。",
        "缓存上限默认是零（也就是不限制。线上非常危险）需要手动修改。",
        "Use tabs. Never spaces.",
        "The cache is cleared nightly. It holds only thumbnails.",
        "数据库连接池上限是二十；否则高峰期会把连接全部用光。",
        "Steps to follow in order: 1. Stop the worker before anything else",
    ],
)
def test_what_belongs_together_is_not_split(text):
    assert split_sentences(text) == [text]


@pytest.mark.parametrize(
    ("gap", "sentences"),
    [
        (
            " ",
            ["Invoices go out on the 3rd.", "Are reminders sent later?", "Nobody knows for sure!"],
        ),
        (" ", ["We pinned the client to v2.3.", "Version 2.4 drops the old API."]),
        (" ", ["The docs are at https://example.com/a.", "Staging has its own copy."]),
        (" ", ['Support said "Wait an hour."', "Nobody found a better way."]),
        (" ", ["**Locks come before reads.**", "Writers wait for five seconds."]),
        (" ", ["Replaced the broken certificate.", "npm needs its own copy."]),
        (" ", ["Invoices go out on the 3rd. OK.", "Reminders follow a week later."]),
        ("", ["订单库每晚用rsync备份；", "报表库每周日备份一次。", "恢复演练每个季度做一次！"]),
        ("", ["好的。订单库每晚两点备份。", "Redis 7.2 不做持久化。"]),
    ],
)
def test_sentences_are_split(gap, sentences):
    assert split_sentences(gap.join(sentences)) == sentences


def test_a_run_on_sentence_is_cut_between_words():
    text = " ".join(f"word{number}" for number in range(900))
    pieces = split_sentences(text)
    assert " ".join(pieces) == text
    assert max(map(len, pieces)) <= MAX_SENTENCE_CHARS


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        ("We moved to\nPostgres in\nMarch.", ["We moved to Postgres in March."]),
        ("线上机器\n内存被吃光过。", ["线上机器内存被吃光过。"]),
        ("buy milk\ncall the vendor", ["buy milk", "call the vendor"]),
        ("09:15 standup\n11:00 Deployed.", ["09:15 standup", "11:00 Deployed."]),
    ],
)
def test_wrapped_lines_are_joined_and_separate_notes_are_not(paragraph, expected):
    assert unwrap(paragraph) == expected
