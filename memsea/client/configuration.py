"""Which server the client talks to, and with what token."""

import ipaddress
import json
import os
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from memsea.core.errors import InvalidInput
from memsea.home import home, write_private

DEFAULT_PORT = 8765
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"


class Connection(NamedTuple):
    url: str
    token: str


def saved_path() -> Path:
    return home() / "client.json"


def read_saved() -> dict[str, Any]:
    try:
        return dict(json.loads(saved_path().read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return {}
    except (OSError, TypeError, ValueError) as error:
        raise InvalidInput(f"{saved_path()} cannot be read: {error}") from None


def save(configuration: dict[str, Any]) -> None:
    write_private(saved_path(), json.dumps(configuration, indent=2) + "\n")


def load_connection() -> Connection:
    saved = read_saved()
    saved_url = saved.get("url", "").rstrip("/")
    url = os.environ.get("MEMSEA_URL", "").strip().rstrip("/") or saved_url or DEFAULT_URL
    # A saved token goes only to the server that it was saved for.
    saved_token = saved.get("token", "") if url == saved_url else ""
    token = os.environ.get("MEMSEA_TOKEN", "").strip() or saved_token
    _check_url(url)
    if not token:
        raise InvalidInput(
            f"There is no token for {url}. Run `memsea serve`, or set MEMSEA_TOKEN.",
            code="not_configured",
        )
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("The token has characters that no token has. Copy it again.")
    return Connection(url, token)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.port != 0 and not parts.username
    except ValueError:
        is_valid = False
    if not is_valid or not parts.hostname:
        raise InvalidInput("The server's URL must look like https://memory.example.com.")
    exposed = parts.scheme == "http" and not is_loopback(parts.hostname)
    if exposed and os.environ.get("MEMSEA_ALLOW_HTTP") != "1":
        raise InvalidInput(
            f"{url} would carry your token unencrypted. Use https, or set MEMSEA_ALLOW_HTTP=1."
        )
