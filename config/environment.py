"""Reads the MEMSEA_* variables, and refuses a bad one with its fix."""

import ipaddress
import os
import re
import secrets
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

from config.url_options import mysql_options, verified_redis_url
from memsea.client.configuration import is_loopback
from memsea.home import home as home_folder
from memsea.home import write_private

SQLITE_OPTIONS = {
    "transaction_mode": "IMMEDIATE",
    "timeout": 20,
    "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
}
MYSQL_OPTIONS = {
    "charset": "utf8mb4",
    "isolation_level": "read committed",
    "sql_mode": "STRICT_ALL_TABLES",
    "connect_timeout": 3,
}


def whole_number(name: str, default: int) -> int:
    value = os.environ.get(name, "").strip() or str(default)
    if not value.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, such as {default}.")
    return int(value)


def writable_home() -> Path:
    folder = home_folder()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)):
        raise ImproperlyConfigured(
            f"Cannot write to {folder}. Set MEMSEA_HOME to a folder that this user owns."
        )
    return folder


def url(name: str, *schemes: str) -> str:
    value = os.environ.get(name, "").strip()
    if value and value.partition("://")[0].lower() not in schemes:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ImproperlyConfigured(f"{name} must start with {starts}.")
    return value


def server_url(name: str, example: str, pattern: str, *schemes: str) -> str:
    """Reads a URL whose part after the scheme must match `pattern`. No error quotes it."""
    value = url(name, *schemes)
    with suppress(ValueError):
        is_well_formed = re.fullmatch(pattern, value.partition("://")[2])
        if not value or (is_well_formed and urlsplit(value).port != 0):
            return value
    raise ImproperlyConfigured(f"{name} must look like {example}.")


def public_url() -> str:
    host_and_path = r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?(/[^\s?#]*)?"
    example = "https://memory.example.com"
    return server_url("MEMSEA_PUBLIC_URL", example, host_and_path, "https", "http").rstrip("/")


def redis_url() -> str:
    example = "redis://:PASSWORD@HOST:6379/0, with special characters percent-encoded"
    address = server_url("MEMSEA_REDIS_URL", example, r"[^/?#]*(/\d*)?(\?.*)?", "redis", "rediss")
    return address and verified_redis_url(address)


def is_exposed(public: str) -> bool:
    parts = urlsplit(public)
    return bool(public) and (parts.scheme == "https" or not is_loopback(parts.hostname or ""))


def trusted_proxies() -> list[str] | None:
    listed = os.environ.get("MEMSEA_TRUSTED_PROXIES", "").replace(",", " ").split()
    with suppress(ValueError):
        if all(ipaddress.ip_network(each).prefixlen for each in listed):
            return listed or None
    raise ImproperlyConfigured(
        "MEMSEA_TRUSTED_PROXIES must list the proxies' own addresses or networks, "
        "such as 10.0.0.5,10.0.1.0/24."
    )


def database(home: Path) -> dict[str, Any]:
    config: dict[str, Any] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "memsea.sqlite3",
    }
    if address := url("MEMSEA_DATABASE_URL", "mysql", "sqlite"):
        try:
            config = dict(dj_database_url.parse(address))
        except ValueError:
            config = {}
        if config.get("NAME", "") in ("", ":memory:"):
            raise ImproperlyConfigured(
                "MEMSEA_DATABASE_URL must look like mysql://USER:PASSWORD@HOST:3306/NAME, "
                "with special characters percent-encoded."
            )
    if address.lower().startswith("mysql"):
        if not find_spec("MySQLdb"):
            raise ImproperlyConfigured('MySQL needs its driver: pip install ".[mysql]".')
        options = MYSQL_OPTIONS | mysql_options(address, config["HOST"])
        config |= {"ENGINE": "infra.db.mysql", "OPTIONS": options}
    else:
        config["OPTIONS"] = SQLITE_OPTIONS
    return config | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}


def secret_key(home: Path) -> str:
    if key := os.environ.get("MEMSEA_SECRET_KEY"):
        return key
    path = home / "secret-key"
    with FileLock(home / "secret-key.lock"):
        if not path.exists():
            write_private(path, secrets.token_urlsafe(48))
    if key := path.read_text(encoding="utf-8").strip():
        return key
    raise ImproperlyConfigured(f"{path} is empty. Delete it, or set MEMSEA_SECRET_KEY.")
