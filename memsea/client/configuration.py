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
DEFAULT_CACHE_TTL = 60
MAX_CACHE_TTL = 3600


class ServerConfig(NamedTuple):
    url: str
    token: str
    ca_file: str = ""
    cache_first: bool = False
    cache_ttl: float = DEFAULT_CACHE_TTL

    @property
    def remote_host(self) -> str:
        """Empty for this machine, by whichever name."""
        host = urlsplit(self.url).hostname or ""
        return "" if is_loopback(host) else host


def saved_path() -> Path:
    return home() / "client.json"


def read_saved() -> dict[str, Any]:
    try:
        saved = dict(json.loads(saved_path().read_text(encoding="utf-8-sig")))
        own_tokens = saved.get("client_tokens", {}).values()
        texts = [saved.get(name, "") for name in ("url", "token", "ca_file")]
        if not all(isinstance(text, str) for text in [*texts, *own_tokens]):
            raise TypeError("url, ca_file and every token must be strings")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, AttributeError, TypeError, ValueError) as error:
        raise InvalidInput(f"{saved_path()} cannot be read: {error}") from None
    return saved


def client_tokens() -> dict[str, str]:
    return read_saved().get("client_tokens", {})


def save(configuration: dict[str, Any]) -> None:
    write_private(saved_path(), json.dumps(configuration, indent=2) + "\n")


def load_config(client: str | None = None) -> ServerConfig | None:
    """None when no server is configured. `client` may have a saved token of its own."""
    saved = read_saved()
    saved_url = saved.get("url", "").rstrip("/")
    url, token = _variable("URL").rstrip("/") or saved_url, _variable("TOKEN")
    if not url and not token:
        return None
    url = url or DEFAULT_URL
    # What was saved for one server, its token above all, is never used for another.
    for_url = saved if url == saved_url else {}
    token = token or for_url.get("client_tokens", {}).get(client) or for_url.get("token", "")
    check_url(url, _flag("allow_http", for_url))
    if not token:
        raise InvalidInput(
            f"There is no token for {url}. Run `memsea login {url}`, or set MEMSEA_TOKEN.",
            code="not_configured",
        )
    check_token(token)
    ttl = _variable("CACHE_TTL") or str(saved.get("cache_ttl", DEFAULT_CACHE_TTL))
    if not (ttl.isdecimal() and int(ttl) <= MAX_CACHE_TTL):
        raise InvalidInput.of_field("cache_ttl", f"use whole seconds, up to {MAX_CACHE_TTL}")
    ca_file = _variable("CA_FILE") or for_url.get("ca_file", "")
    return ServerConfig(url, token, ca_file, _flag("cache_first", saved), int(ttl))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def check_token(token: str) -> None:
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("The token has characters that no token has. Copy it again.")


def check_url(url: str, allow_http: bool) -> None:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.port != 0 and not parts.username
    except ValueError:
        is_valid = False
    if not is_valid or not parts.hostname:
        raise InvalidInput("The server's URL must look like https://memory.example.com.")
    exposed = parts.scheme == "http" and not is_loopback(parts.hostname)
    if exposed and not allow_http:
        raise InvalidInput(
            f"{url} would carry your token unencrypted. Use https, or set MEMSEA_ALLOW_HTTP=1."
        )


def _variable(name: str) -> str:
    return os.environ.get(f"MEMSEA_{name}", "").strip()


def _flag(name: str, saved: dict[str, Any]) -> bool:
    value = _variable(name.upper()) or str(saved.get(name))
    return value.lower() in ("1", "true", "yes")
