"""Converts between ISO 8601 and seconds since the epoch. The hook imports this."""

from datetime import UTC, datetime


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def epoch_seconds(time: str) -> float:
    """A time without a zone is in this machine's."""
    parsed = datetime.fromisoformat(time)
    return parsed.replace(tzinfo=parsed.tzinfo or datetime.now().astimezone().tzinfo).timestamp()
