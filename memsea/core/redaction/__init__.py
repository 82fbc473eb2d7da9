"""Mask secrets and `<private>` blocks in a text. docs/redaction.md says what counts as one."""

from typing import NamedTuple

from memsea.core.redaction.blocks import private_blocks, private_keys
from memsea.core.redaction.labels import evident_passwords, labelled_values
from memsea.core.redaction.shapes import known_shapes
from memsea.core.redaction.spans import PRIVATE_MASK, SECRET_MASK, Span

_MAX_PASSES = 8


class Redacted(NamedTuple):
    text: str
    kinds: list[str]  # one per masked span, in order


def redact(text: str) -> Redacted:
    """Mask what must not be stored. Redacting the result changes and reports nothing."""
    masks: list[Span] = []
    # A mask changes its neighbours' context, so repeat until nothing is left to find.
    for _ in range(_MAX_PASSES):
        lowered = text.replace("İ", "i").lower()  # İ alone grows when lowered, shifting offsets
        found = private_blocks(text, lowered) or _secrets(text, lowered)
        if not found:
            return Redacted(text, [mask.kind for mask in masks])
        text, masks = _mask(text, masks + found)
    # Only a crafted chain gets here, and following it further would take quadratic time.
    return Redacted(SECRET_MASK, [masks[0].kind])


def _secrets(text: str, lowered: str) -> list[Span]:
    """The most specific finder runs first: of spans that start together, it names the kind."""
    keys = private_keys(text) if "private key" in lowered else ()
    return [
        *keys,
        *known_shapes(text, lowered),
        *labelled_values(text, lowered),
        *evident_passwords(text),
    ]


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
