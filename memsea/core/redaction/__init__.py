"""Masks secrets and `<private>` blocks in a text. docs/redaction.md says what counts as one.

`redact` runs the finders below, each of which returns the spans to mask:

    blocks    between markers      <private>…</private>, PEM keys
    rules     by one pattern       ghp_…, mysql -pX, postgres://ann:X@db
    codes     by a list or sum     recovery codes, seed phrases, card numbers
    values    after a label        password: X
    headings  under a label        a title, a heading, a table's column

Each pattern has an `# Example:` comment, with the match between « and ». A test runs them all.
"""

from typing import NamedTuple

from memsea.core.redaction.blocks import find_private_blocks, find_private_keys
from memsea.core.redaction.codes import find_codes
from memsea.core.redaction.labels import find_labels
from memsea.core.redaction.rule_matching import find_by_rules
from memsea.core.redaction.spans import PRIVATE_MASK, SECRET_MASK, Span, regex
from memsea.core.redaction.strength import SYMBOL_IN_WORD

_MAX_PASSES = 8


class Redacted(NamedTuple):
    text: str
    kinds: list[str]  # one per masked span, in order


def redact(text: str, *, title: str = "") -> Redacted:
    """Mask what must not be stored. Redacting the result changes and reports nothing.

    `title` is read as a heading above the text, so that it can label a secret there.
    """
    heading = f"# {' '.join(title.split())}\n\n" if title else ""
    masks: list[Span] = []
    # A mask changes its neighbours' context, so repeat until nothing is left to find.
    for _ in range(_MAX_PASSES):
        lowered = _lower(text)
        found = find_private_blocks(text, lowered) or _find_secrets_under(heading, text, lowered)
        if not found:
            return Redacted(text, [mask.kind for mask in masks])
        text, masks = _mask(text, masks + found)
    # Only a crafted chain gets here, and following it further would take quadratic time.
    return Redacted(SECRET_MASK, [masks[0].kind])


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # İ alone grows when lowered, shifting offsets


def _find_secrets_under(heading: str, text: str, lowered: str) -> list[Span]:
    """Find the secrets of a text as if it followed the heading."""
    if not heading:
        return _find_secrets(text, lowered)
    shift = len(heading)
    spans = _find_secrets(heading + text, _lower(heading) + lowered)
    inside = [
        Span(start - shift, end - shift, kind) for start, end, kind in spans if start >= shift
    ]
    # A span that starts in the heading may have hidden one in the text.
    return inside if len(inside) == len(spans) else inside + _find_secrets(text, lowered)


def _find_secrets(text: str, lowered: str) -> list[Span]:
    """Run the finders, the most specific first: of spans that start together, it names the kind."""
    spans = list(find_private_keys(text)) if "private key" in lowered else []
    spans += find_by_rules(text, lowered)
    spans += find_codes(text, lowered)
    labels = find_labels(text, lowered)
    has_symbol = regex(SYMBOL_IN_WORD).search(text)
    if labels or has_symbol:
        # Few prompts get here, so the hook need not import these at its start.
        from memsea.core.redaction import headings, values

        spans += values.find_labelled_values(text, lowered, labels)
        spans += headings.find_values_under_labels(text, labels)
        spans += values.find_unlabelled_passwords(text) if has_symbol else ()
    return spans


def _mask(text: str, spans: list[Span]) -> tuple[str, list[Span]]:
    """Replace the spans, overlapping ones as one, and say where the masks now stand."""
    pieces: list[str] = []
    masks: list[Span] = []
    read = written = 0
    for start, end, kind in sorted(spans, key=lambda span: span.start):
        if start >= read:
            mask = PRIVATE_MASK if kind == "private_block" else SECRET_MASK
            pieces += text[read:start], mask
            written += start - read + len(mask)
            masks.append(Span(written - len(mask), written, kind))
        read = max(read, end)
    return "".join(pieces) + text[read:], masks
