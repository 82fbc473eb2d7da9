"""Every pattern has an `# Example:` comment above it, and matches what the comment marks.

In an example, `{20}` stands for that many random characters and `{20A}` for capitals.
"""

import ast
import importlib
import re
import string
from pathlib import Path

import pytest

from memsea.core import redaction
from tests.memsea.core.redaction.made_up import generated

# Upper-case names that hold no pattern.
NOT_A_PATTERN = re.compile(r"_.*|.*_(?:MASK|LENGTH|VERBS|LABELS)|(?:COMMON|PLACEHOLDER)_WORDS")


def patterns():
    """Yield each pattern with the line above it, and with its rule if it has one."""
    for path in sorted(Path(redaction.__file__).parent.glob("[a-z]*.py")):
        module = importlib.import_module(f"{redaction.__name__}.{path.stem}")
        source = path.read_text(encoding="utf-8")
        above = ["", "", *source.splitlines()]
        for node in ast.parse(source).body:
            if not isinstance(node, ast.Assign) or NOT_A_PATTERN.fullmatch(node.targets[0].id):
                continue
            value = getattr(module, name := node.targets[0].id)
            if isinstance(value, str):
                yield pytest.param(value, above[node.lineno], None, id=name)
                continue
            for rule, call in zip(value, node.value.elts, strict=True):
                yield pytest.param(rule.pattern, above[call.lineno], rule, id=rule.kind)


def expand(example):
    def random_text(size):
        return generated(int(size[1]), *[string.ascii_uppercase] * len(size[2]))

    return re.sub(r"\{(\d+)(A?)\}", random_text, example).replace("\\n", "\n")


@pytest.mark.parametrize(("pattern", "comment", "rule"), list(patterns()))
def test_a_pattern_matches_its_example(pattern, comment, rule):
    example = re.fullmatch(r" *# Example: (.*)«(.*)»(.*)", comment)
    before, marked, after = map(expand, example.groups())
    text, span = before + marked + after, (len(before), len(before + marked))
    match = re.search(pattern, text, re.ASCII)
    assert span in map(match.span, range(match.re.groups + 1))
    if rule:
        masked = redaction.redact(text)
        assert rule.kind in masked.kinds
        assert masked.text.endswith(f"[redacted]{after}")
