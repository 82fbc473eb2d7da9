"""Measures and shortens long texts."""

MAX_PROMPT_CHARS = 32_000  # bounds the work that a prompt can cause


def utf16_length(text: str) -> int:
    """Return the length that JavaScript gives a string, in which an emoji counts twice."""
    return len(text.encode("utf-16-le")) // 2


def clip(text: str, limit: int) -> str:
    """Cut the middle out of a long text, since a prompt has its question at either end."""
    return text if len(text) <= limit else f"{text[: limit // 2]}\n{text[1 - limit // 2 :]}"
