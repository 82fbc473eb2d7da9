"""Hashes of text, for indexes and receipts. They are stored: never change them."""

import hashlib
from datetime import datetime
from typing import Any

import msgspec


def digest(*parts: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:32]


def content_digest(text: str, title: str, kind: str, expires_at: datetime | None) -> str:
    """A hash that is equal for cards that count as duplicates."""
    return digest(text, title, kind, expires_at)


def thread_digest(thread: str) -> str:
    return digest(thread) if thread else ""
