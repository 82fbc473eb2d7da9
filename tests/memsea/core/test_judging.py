import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memsea.core.judging.claims import read_claim
from memsea.core.judging.verdicts import closest, judge


def relation(one, other, titles=("", "")):
    claims = read_claim(one, titles[0]), read_claim(other, titles[1])
    assert judge(*claims).relation == judge(*reversed(claims)).relation
    return judge(*claims).relation


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Standup is at 09:15", "Standup is at 10:45"),
        ("周五可以发布", "周五不可以发布"),
        ("Queue runs on RabbitMQ", "Queue moved to NATS"),
        ("队列用的是 RabbitMQ", "队列已迁移到 NATS"),
        ("We build with Gradle", "We no longer build with Gradle"),
        ("A calls B", "B calls A"),
        ("网关调用认证服务", "认证服务调用网关"),
        ("Use pnpm, not npm", "Use npm, not pnpm"),
        ("Retro is on Thursday", "Retro is on Monday"),
        ("周会在周二下午", "周会在周三下午"),
        ("The timeout is 30 s", "The timeout is 30 ms"),
        ("Retry when status >= 500", "Retry when status <= 500"),
        ("The offset is -5", "The offset is 5"),
        ("The cache is on by default", "The cache is off by default"),
        ("The volume is encrypted", "The volume is unencrypted"),
        ("Merges need two approvals", "Merges need one approval"),
        ("Set API_URL to reach the backend", "Set BACKEND_URL to reach the backend"),
        ("The user prefers tabs", "The user prefers spaces"),
        ("Cache TTL: 300", "Cache TTL: 600"),
    ],
)
def test_conflicts(old, new):
    assert relation(old, new) == "conflict"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Standup is at 09:15", "The daily standup is at 9:15"),
        ("Maria owns the billing service", "The billing service is owned by Maria"),
        ("Alice and Bob review the schema", "Bob and Alice review the schema"),
        ("Never deploy on Fridays", "Don't deploy on Friday"),
        ("Friday deploys are forbidden", "Do not deploy on Fridays"),
        ("Sessions expire after 12 hours", "A session expires after twelve hours"),
        ("The cap is 1,000 rows", "The cap is 1000 rows"),
        ("The user prefers short answers", "The user likes brief replies"),
        ("支付服务由李娜负责", "李娜负责支付服务"),
        ("周五不能发布", "周五禁止发布"),
        ("各环境的配置不同", "各个环境的配置是不同的"),
    ],
)
def test_duplicates(old, new):
    assert relation(old, new) == "duplicate"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Queue runs on RabbitMQ", "Cache moved to Valkey"),
        ("Tom lives in Lisbon", "Tom plays the cello"),
        ("Never commit secrets", "Never skip code review"),
        ("周五不可以发布", "发布前要更新变更日志"),
        ("Billing: invoices go out monthly by email", "Billing: refunds need a manager's approval"),
        ("🎉", "🚀"),
        ("It is what it is", "So be it"),
    ],
)
def test_different_facts(old, new):
    assert relation(old, new) is None


def test_blank_lines_are_not_words():
    assert relation("Use pnpm" + "\n" * 30_000, "Use pnpm") == "duplicate"


def test_titles_may_be_worded_freely_but_their_numbers_count():
    text = "The disk is replaced every spring by the vendor"
    assert relation(text, text, ("Disk upkeep", "Hardware")) == "duplicate"
    assert relation(text, text, ("Disk upkeep", "")) == "duplicate"
    assert relation(text, text, ("Rack 3", "Rack 8")) != "duplicate"


def test_a_shared_title_does_not_make_two_facts_one():
    titles = ("Notes on the payment service",) * 2
    assert relation("Refunds need a manager's approval", "Invoices go out monthly", titles) is None


def test_a_long_card_is_read_to_its_end():
    long = " ".join(f"Step {number} restarts host{number}." for number in range(1000))
    old, new = f"{long} Use port 8080.", f"{long} Use port 9090."
    assert relation(old, new) == "conflict"
    assert closest((new, ""), [(old, "")]) == [(0, "related")]


def test_closest_gives_the_best_three():
    others = ["Lunch is at noon", *(f"Standup is at 0{hour}:15" for hour in range(5, 10))]
    found = closest(("Standup is at 10:45", ""), [(text, "") for text in others])
    assert found == [(1, "conflict"), (2, "conflict"), (3, "conflict")]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text(), st.text("aA0_-:,.' \n不周一：%not"), st.text(max_size=5))
def test_any_texts_get_a_score(one, other, title):
    assert 0 <= judge(read_claim(one, title), read_claim(other), 0.5).score <= 1
