import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsea.core.text.terms import content_terms, is_small_talk, match_positions, terms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Deploying", "deployed"),
        ("bought", "buys"),
        ("café", "CAFE"),
        ("ｒｓｙｎｃ　３", "rsync 3"),
        ("the team’s", "the team"),
        ("Straße", "strasse"),
    ],
)
def test_forms_of_a_word_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ERR_CONN_RESET", ["err", "conn", "reset", "err_conn_reset"]),
        ("src/db/pool.py.", ["src", "db", "pool", "py", "src/db/pool.py"]),
        ("getHTTPPort", ["get", "http", "port", "gethttpport"]),
        ("v3.9-rc", ["v", "3", "v3", "9", "rc", "v3.9-rc"]),
        ("c++, C# or c", ["c++", "c#", "or", "c"]),
        ("can't", ["can't"]),
        ("7c8bb5dfff48", ["7c8bb5dfff48"]),
        ("用rsync备份库", ["用", "rsync", "备", "备份", "份", "份库", "库"]),
        ("用c++写", ["用", "c++", "写"]),
        ('* "" -- ？', []),
    ],
)
def test_terms_of_code_and_chinese(text, expected):
    assert terms(text) == expected


def test_stop_words_count_only_when_there_is_nothing_else():
    assert content_terms("what is the port") == ["port"]
    assert content_terms("NOT") == ["not"]


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("The backups are kept offsite", "where is the backup", ["backups"]),
        ("每晚用rsync备份订单库", "备份 rsync", ["rsync", "备份"]),
        ("ﬁrst… ｃａｆé and cafe\u0301!", "cafe", ["ｃａｆé", "cafe\u0301"]),
        ("see src/db/pool.py", "pool", ["src/db/pool.py"]),
        ("nothing in common", "port", []),
    ],
)
def test_match_positions_index_the_original_text(text, query, expected):
    assert [text[start:end] for start, end in match_positions(text, query)] == expected


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(max_size=40))
def test_match_positions_are_ordered_and_inside_the_text(text):
    edges = [edge for span in match_positions(text, text) for edge in span]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)


@pytest.mark.parametrize(
    "prompt",
    ["ok", "OK!", "继续", "thanks!", "yes, go ahead", "好的", "好的，继续吧", "", "👍", "ok 谢谢"],
)
def test_small_talk(prompt):
    assert is_small_talk(prompt)


@pytest.mark.parametrize(
    "prompt",
    ["ok, deploy it", "继续写备份脚本", "rsync", "库", "no tests", "ok " * 40 + "which port?"],
)
def test_a_prompt_that_names_something_is_not_small_talk(prompt):
    assert not is_small_talk(prompt)


def test_importing_loads_neither_numpy_nor_django():
    code = "import sys, memsea.core.text.terms; print({'numpy', 'django'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
