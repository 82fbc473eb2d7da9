"""Runs the rules, skipping by cheap tests those that cannot match."""

from functools import cache

from memsea.core.redaction.rules import OPTION_RULES, OTHER_RULES, TOKEN_RULES
from memsea.core.redaction.spans import Span, holds_any, regex
from memsea.core.redaction.strength import strength_of

_RULES = (*TOKEN_RULES, *OPTION_RULES, *OTHER_RULES)
_RAREST_FIRST = "=*(@/_:zqjxk-yvwbgf.mphudclsrnioate0123456789"
_TOKEN_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_+/=%-"
_TOKENS_TO_A = bytes.maketrans(_TOKEN_CHARACTERS, b"a" * len(_TOKEN_CHARACTERS))


def find_by_rules(text: str, lowered: str) -> list[Span]:
    """Find the matches of the rules whose trigger words the text holds."""
    has_long_word = lowered.encode("ascii", "replace").translate(_TOKENS_TO_A).find(b"a" * 14) >= 0
    has_option = "-" in lowered and holds_any(lowered, (" -", "\t-", "\n-"))
    triggered = [
        position
        for character, triggers in _triggers(lowered.isascii(), has_long_word, has_option)
        if character in lowered
        for word, position in triggers
        if word in lowered
    ]
    spans = []
    for position in sorted(set(triggered)) if triggered else ():
        kind, _, pattern, min_strength, also = _RULES[position]
        for match in regex(pattern).finditer(text) if holds_any(lowered, also) else ():
            group = match.lastindex or 0
            if not min_strength or strength_of(match[group], literal=True) >= min_strength:
                spans.append(Span(*match.span(group), kind))
    return spans


@cache
def _triggers(
    is_ascii: bool, has_long_word: bool, has_option: bool
) -> list[tuple[str, list[tuple[str, int]]]]:
    """Group the triggers for such a text by their rarest character: one test skips a group."""
    skipped = {*(() if has_long_word else TOKEN_RULES), *(() if has_option else OPTION_RULES)}
    groups: dict[str, list[tuple[str, int]]] = {}
    for position, rule in enumerate(_RULES):
        for word in () if rule in skipped else rule.triggers.split():
            if word.isascii() or not is_ascii:
                groups.setdefault(min(word, key=_RAREST_FIRST.find), []).append((word, position))
    return list(groups.items())
