import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsea.core.text.statements import loose_key, statement_key

SAME = [
    ("Deploys go through CI", "  Deploys  go\tthrough CI \n"),
    ("Deploys go through CI", "Deploys go\nthrough CI."),
    ("Deploys go through CI.", "deploys go through CI"),
    ("Deploys go out on Friday!", "Deploys go out on Friday."),
    ("We use pnpm , not npm", "we use pnpm, not npm"),
    ("Don't force push", "don’t force push"),
    ("Run `make test`.", "run `make test`"),
    ("The limit is 80%.", "The limit is 80%"),
    ("Port\u00a08080 is taken", "Ｐｏｒｔ ８０８０ is taken"),
    ("Caf\u00e9 opens at 8", "Cafe\u0301 opens at 8"),
    ("周五可以发布。", "周五可以发布"),
    ("周五可以发布！", " 周五 可以发布"),
    ("用 pnpm，不要用 npm。", "用pnpm, 不要用npm"),
    ("端口：8080", "端口: 8080"),
    ("Steps:\r\n  1. build\r\n", "Steps:\n  1. build"),
    ("Our backups: \n- nightly \n- weekly.", "our backups:\n- nightly\n- weekly"),
]
DIFFERENT = [
    ("Standup is at 09:15", "Standup is at 10:45"),
    ("Shard 3 holds 40 GB", "Shard 8 holds 90 GB"),
    ("周五可以发布", "周五不可以发布"),
    ("A calls B", "B calls A"),
    ("The limit is 1 000", "The limit is 1000"),
    ("The limit is 1.5", "The limit is 15"),
    ("The limit is 1,5", "The limit is 1, 5"),
    ("端口是 1，000", "端口是 1,000"),
    ("The offset is -5", "The offset is 5"),
    ("It is now here", "It is nowhere"),
    ("Deploys are safe?", "Deploys are safe."),
    ("可以发布？", "可以发布。"),
    ("Ship it to US", "Ship it to us"),
    ("US orders ship free", "uS orders ship free"),
    ("Makefile is generated", "makefile is generated"),
    ("MW is the unit", "mW is the unit"),
    ("Mb is the unit", "mb is the unit"),
    ("Mbps is the unit", "mbps is the unit"),
    ("X is the width", "x is the width"),
    ("UserId is the key", "userId is the key"),
    ("User.name is the key", "user.name is the key"),
    ("Total = 5", "total = 5"),
    ("The count is 5!", "The count is 5"),
    ("The count is n!", "The count is n"),
    ("Always call save!", "Always call save"),
    ("Quit with :q!", "Quit with :q"),
    ("Then cd ..", "Then cd ."),
    ("Then git add .", "Then git add"),
    ("Copy src/.", "Copy src/"),
    ("The area is x²", "The area is x2"),
    ('Split on "a  b"', 'Split on "a b"'),
    ("Split on 'a  b'", "Split on 'a b'"),
    ("Split on `，`", "Split on `,`"),
    ("名字是“张 三”", "名字是“张三”"),
    ("删除 /tmp/ 缓存", "删除 /tmp/缓存"),
    ("아버지가 방에", "아버지 가방에"),
    ("if a:\n  b()\n  c()", "if a:\n  b()\nc()"),
    ("all:\n\tcc main.c", "all:\n    cc main.c"),
    ("Steps:\n- a\n  - b", "Steps:\n- a\n- b"),
    ("cc \\ \n  main.c", "cc \\\n  main.c"),
    ("Run go test ./...", "Run go test ./"),
    ("cd build\nmake", "cd build make"),
    ("No, deploy on Friday", "No deploy on Friday"),
    ("A few tests fail", "Few tests fail"),
    ("We have a few users", "We have few users"),
    ("It is not just slow", "It is not slow"),
    ("Tests run just on Linux", "Tests run on Linux"),
    ("Pick plan A first", "Pick plan first"),
    ("The answer is a", "The answer is"),
    ('Search for "in the end"', 'Search for "in end"'),
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_trivial_differences_are_one_statement(one, other):
    assert statement_key(one) == statement_key(other)
    assert loose_key(one) == loose_key(other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_what_may_matter_is_kept_apart(one, other):
    assert statement_key(one) != statement_key(other)
    assert loose_key(one) != loose_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The deploy runs after the tests", "Deploy runs after tests."),
        ("Use pnpm, never npm", "Use pnpm never npm"),
        ("Note: staging resets on Sunday", "Staging resets on Sunday"),
        ("Remember that staging resets on Sunday", "Staging resets on Sunday"),
        ("Logs rotate weekly...", "Logs rotate weekly!!"),
        ("注意：周五不发布", "周五不发布"),
    ],
)
def test_near_repeats_share_a_place_in_a_prompt_but_are_not_merged(one, other):
    assert loose_key(one) == loose_key(other)
    assert statement_key(one) != statement_key(other)


def test_long_texts_are_compared_to_their_end():
    long = "The log has this line. " * 1300
    assert (
        loose_key(f"{long}Port 80.") == loose_key(f"{long}Port 80") != loose_key(f"{long}Port 81")
    )


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("aAbZ19 \n\t.,!?'\"`-_，。！‘’“”不周Ａ１"))
def test_a_key_keeps_every_letter_and_digit_in_order(text):
    def letters(of):
        return [each.lower() for each in of.replace("Ａ", "A").replace("１", "1") if each.isalnum()]

    assert letters(statement_key(text)) == letters(text)
    assert set(letters(loose_key(text))) <= set(letters(text))
