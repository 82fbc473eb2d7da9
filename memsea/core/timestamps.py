"""Converts between ISO 8601 and seconds since the epoch. The hook imports this."""

from datetime import UTC, datetime, tzinfo


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def epoch_seconds(time: str) -> float:
    """A time without a zone is in this machine's."""
    parsed = datetime.fromisoformat(time)
    return parsed.replace(tzinfo=parsed.tzinfo or datetime.now().astimezone().tzinfo).timestamp()


def local_zone() -> tzinfo:
    """This machine's time zone, or its present offset if that has no name, as with TZ=CST-8."""
    from tzlocal import get_localzone  # slow to import

    try:
        return get_localzone()
    except (KeyError, ValueError):
        return datetime.now().astimezone().tzinfo or UTC
