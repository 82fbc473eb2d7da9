"""Reads the MEMSEA_* variables, and refuses a bad one with its fix."""

import os
import secrets
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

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


def url(name: str, *schemes: str) -> str:
    value = os.environ.get(name, "").strip()
    if value and urlsplit(value).scheme not in schemes:
        starts = " or ".join(f"{scheme}://" for scheme in schemes)
        raise ImproperlyConfigured(f"{name} must start with {starts}.")
    return value


def database(home: Path) -> dict[str, Any]:
    config: dict[str, Any] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home / "memsea.sqlite3",
    }
    if address := url("MEMSEA_DATABASE_URL", "mysql", "sqlite"):
        try:
            config = dict(dj_database_url.parse(address))
        except ValueError:
            raise ImproperlyConfigured(
                "MEMSEA_DATABASE_URL must look like mysql://USER:PASSWORD@HOST:3306/NAME, "
                "with special characters percent-encoded."
            ) from None
    if address.startswith("mysql"):
        if not find_spec("MySQLdb"):
            raise ImproperlyConfigured('MySQL needs its driver: pip install ".[mysql]".')
        config |= {"ENGINE": "config.mysql", "OPTIONS": MYSQL_OPTIONS | config.get("OPTIONS", {})}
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
    return path.read_text(encoding="utf-8").strip()
