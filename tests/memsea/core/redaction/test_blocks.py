import base64
import json

import pytest

from memsea.core.redaction import redact
from tests.memsea.core.redaction.made_up import AWS_ID, KEY_LINES, marker


@pytest.mark.parametrize("name", ["{}", "RSA {}", "ENCRYPTED {}", "OPENSSH {}", "PGP {} BLOCK"])
@pytest.mark.parametrize(
    "layout",
    [
        "{begin}\n{lines}\n{end}",
        "{begin}\nVersion: 2\n\n{lines}\n{end}",
        "{begin}\n{lines}",
        "{begin}\nProc-Type: 4,ENCRYPTED\n\n{lines}",
    ],
)
@pytest.mark.parametrize("encode", [str, json.dumps])
def test_private_key_is_masked_whole_or_truncated(name, layout, encode):
    name = name.format("PRIVATE" + " KEY")
    key = layout.format(begin=marker("BEGIN", name), lines=KEY_LINES, end=marker("END", name))
    assert redact(encode(f"Saved:\n{key}\nUse it for deploys")) == (
        encode("Saved:\n[redacted]\nUse it for deploys"),
        ["private_key"],
    )


def test_private_key_without_its_start_is_masked():
    text = f"{KEY_LINES}\n{marker('END', 'PRIVATE' + ' KEY')} done"
    assert redact(text) == ("[redacted] done", ["private_key"])


@pytest.mark.parametrize("prefix", ["", "RSA ", "EC ", "OPENSSH "])
def test_private_key_in_base64_is_masked(prefix):
    key = f"{marker('BEGIN', prefix + 'PRIVATE' + ' KEY')}\n{KEY_LINES}"
    assert redact(f"data: {base64.b64encode(key.encode()).decode()}").text == "data: [redacted]"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a <private>b</private> c", "a # c"),
        ("a <PRIVATE >b\nb</Private> c <private>d</private>", "a # c #"),
        ("a <private>b <private>c</private> d</private> e", "a # e"),
        ("a <private>b <private>c</private> d", "a #"),
        ('a <private reason="hr">b\nc', "a #"),
        ("a `<private>`b`</private>` c", "a `#` c"),
        ("`<private>` hides <private>b</private> c", "`<private>` hides # c"),
        ("a<private>b", "a#"),
        ("a<Private>b</Private> c", "a# c"),
        ("a </private> b", "a </private> b"),
        ("password: <private>hunter2</private>", "password: #"),
    ],
)
def test_private_blocks_are_omitted(text, expected):
    assert redact(text) == (
        expected.replace("#", "[private_omitted]"),
        ["private_block"] * expected.count("#"),
    )


def test_kinds_follow_the_order_of_the_text():
    text = f"password: hunter2 <private>{AWS_ID}</private> {AWS_ID}"
    assert redact(text).kinds == ["password", "private_block", "aws_key_id"]
