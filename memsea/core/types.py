"""Type aliases that every package shares."""

from typing import Any

# A JSON object whose shape is not ours to fix, or has not been checked yet.
Json = dict[str, Any]
