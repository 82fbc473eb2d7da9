from hypothesis import given, settings
from hypothesis import strategies as st

from memsea.core.redaction import redact
from tests.memsea.core.redaction.made_up import ALPHANUMERIC, TOKENS
from tests.memsea.core.redaction.test_context import EXAMPLES, TITLED
from tests.memsea.core.redaction.test_secrets import SECRETS, unmarked

quick = settings(derandomize=True, max_examples=300, deadline=None, database=None)

FRAGMENTS = st.sampled_from(
    [unmarked(example)[:80] for example in SECRETS + EXAMPLES]
    + [token for _, token in TOKENS]
    + ["<private>", "</private>", "[redacted]", "password", "密码", "://", "\x00", "\ud800"]
    + list(" \n:=@`'\"\\İ是")
)


@quick
@given(
    st.lists(FRAGMENTS | st.text(max_size=3), max_size=8).map("".join),
    st.just("") | st.sampled_from([title for title, _ in TITLED]),
)
def test_redacting_twice_changes_nothing(text, title):
    once = redact(text, title=title)
    assert redact(once.text, title=title) == (once.text, [])
    assert bool(once.kinds) == (once.text != text)


@quick
@given(
    st.sampled_from(TOKENS), st.text(max_size=20), st.text(max_size=20), st.sampled_from(" \n中")
)
def test_token_is_masked_whatever_surrounds_it(example, before, after, separator):
    _, token = example
    assert token[-12:] not in redact(separator.join([before, token, after])).text


@quick
@given(
    st.sampled_from(["password: {}", "DB_PASSWORD={}", "the password is {} now", "密码是{}，谢谢"]),
    st.text(ALPHANUMERIC + "!@#%^+-_", min_size=2, max_size=20),
)
def test_labelled_password_is_masked_whatever_it_holds(frame, middle):
    assert redact(frame.format(f"q7{middle}Z")).text == frame.format("[redacted]")


@quick
@given(st.uuids(), st.binary(min_size=4, max_size=32))
def test_hashes_and_uuids_are_untouched(uuid, digest):
    text = f"commit {digest.hex()} fixes the token refresh for job {uuid}"
    assert redact(text) == (text, [])
