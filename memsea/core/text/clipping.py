"""Bounds the work that a long prompt can cause."""

MAX_PROMPT_CHARS = 32_000


def clip(text: str, limit: int) -> str:
    """A long prompt has its question at one end or the other."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[1 - limit // 2 :]}"
