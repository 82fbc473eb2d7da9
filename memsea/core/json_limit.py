"""Bounds the memory that parsing JSON takes: up to fifty times its size, if its values are tiny."""

import re
from itertools import islice

from memsea.core.errors import TooLarge

# A bulk of 1,000 cards, each with every field, tag and source, has about 90,000.
MAX_VALUES = 320_000

# A string, the start of an array or object, or any other value.
_VALUE = rb'(?s)"(?:[^"\\]++|\\.)*+"?|[\[{]|[^\s"\[\]{},:]++'


def check_value_count(data: bytes, field: str) -> None:
    """Refuse JSON that has too many values, keys included, without building any of them."""
    if len(data) <= MAX_VALUES or sum(map(data.count, b"[{,:")) < MAX_VALUES:
        return
    if next(islice(re.finditer(_VALUE, data), MAX_VALUES, None), None):
        message = f"{field}: has over {MAX_VALUES:,} JSON values"
        raise TooLarge(message, details={"field": field, "limit": MAX_VALUES})
