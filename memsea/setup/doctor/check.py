"""One finding of `memsea doctor`."""

import time
from typing import Literal, NamedTuple


class Check(NamedTuple):
    status: Literal["ok", "warning", "error"]
    code: str
    message: str
    fix: str = ""


def ago(timestamp: float) -> str:
    seconds = time.time() - timestamp
    for unit, length in ("day", 86400), ("hour", 3600), ("minute", 60):
        if (count := int(seconds // length)) > 0:
            return f"{count} {unit}{'s' if count > 1 else ''} ago"
    return "just now"
