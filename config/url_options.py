"""Reads the options after the `?` of the MySQL and Redis URLs, which are mostly about TLS."""

import os
import re
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

from memsea.client.configuration import is_loopback

MYSQL, REDIS = "MEMSEA_DATABASE_URL", "MEMSEA_REDIS_URL"

_MODES_WEAKEST_FIRST = ("PREFERRED", "DISABLED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
_MODES = {
    **dict.fromkeys(["preferred", "prefer", "allow"], "PREFERRED"),
    **dict.fromkeys(["disabled", "disable", "false", "0"], "DISABLED"),
    **dict.fromkeys(["required", "require", "true", "1", "skipverify"], "REQUIRED"),
    "verifyca": "VERIFY_CA",
    **dict.fromkeys(["verifyidentity", "verifyfull"], "VERIFY_IDENTITY"),
}
_IDENTITY = "VERIFY_IDENTITY"
# Hosts hand out URLs in the dialects of many drivers. Keys are as `_normalize` spells them.
_MODE_OPTIONS = {
    "sslmode": _MODES,
    "ssl": _MODES | {"rejectunauthorizedtrue": _IDENTITY, "rejectunauthorizedfalse": "REQUIRED"},
    "tls": _MODES | {"true": _IDENTITY, "1": _IDENTITY},
    "usessl": _MODES,
    "requiressl": {"true": "REQUIRED", "false": "PREFERRED"},
    "sslaccept": {"strict": _IDENTITY, "acceptinvalidcerts": "REQUIRED"},
    "sslverifycert": {"true": "VERIFY_CA", "false": "PREFERRED"},
    "sslverifyidentity": {"true": _IDENTITY, "false": "PREFERRED"},
    "verifyservercertificate": {"true": "VERIFY_CA", "false": "PREFERRED"},
}
_FILE_OPTIONS = {
    "sslca": "ca",
    "sslrootcert": "ca",
    "sslcapath": "capath",
    "sslcert": "cert",
    "sslkey": "key",
}
_TIMEOUTS = ("connect_timeout", "read_timeout", "write_timeout")
_PASSTHROUGH_OPTIONS = (
    "unix_socket",
    "init_command",
    "auth_plugin",
    "read_default_file",
    "server_public_key_path",
)
# Memsea always reconnects, and any character set but utf8mb4 would lose text.
_IGNORED_OPTIONS = ("reconnect", "charset")

_REDIS_FILES = ("ssl_ca_certs", "ssl_ca_path", "ssl_certfile", "ssl_keyfile")
_REDIS_CHOICES = {
    "ssl_cert_reqs": ("required", "optional", "none"),
    "ssl_check_hostname": ("true", "false"),
}


def mysql_options(url: str, host: str) -> dict[str, Any]:
    """The driver's arguments. A connection that leaves this machine is encrypted by default."""
    options: dict[str, Any] = {}
    modes, files = {"PREFERRED"}, {}
    for name, value in parse_qsl(urlsplit(url).query, keep_blank_values=True):
        if choices := _MODE_OPTIONS.get(_normalize(name)):
            if _normalize(value) not in choices:
                raise ImproperlyConfigured(
                    f"{MYSQL} has an unknown value for {name}. "
                    "Use ssl-mode=REQUIRED, VERIFY_CA, VERIFY_IDENTITY or DISABLED."
                )
            modes.add(choices[_normalize(value)])
        elif role := _FILE_OPTIONS.get(_normalize(name)):
            files[role] = _readable_path(MYSQL, name, value)
        elif name in _TIMEOUTS:
            if not re.fullmatch(r"[0-9]{1,6}", value):
                raise ImproperlyConfigured(f"{MYSQL} needs a number of seconds for {name}.")
            options[name] = int(value)
        elif name in _PASSTHROUGH_OPTIONS:
            options[name] = value
        elif name not in _IGNORED_OPTIONS:
            known = "ssl-mode", "ssl-ca", "ssl-capath", "ssl-cert", "ssl-key"
            raise _unknown_option(MYSQL, name, *known, *_TIMEOUTS, *_PASSTHROUGH_OPTIONS)
    is_local = not host or host.startswith("/") or is_loopback(host)
    return options | _mysql_tls(modes, files, is_local=is_local)


def _mysql_tls(modes: set[str], files: dict[str, str], *, is_local: bool) -> dict[str, Any]:
    mode = max(modes, key=_MODES_WEAKEST_FIRST.index)
    if "DISABLED" in modes and (files or mode != "DISABLED"):
        raise ImproperlyConfigured(f"{MYSQL} both turns TLS off and sets it up. Remove one.")
    if ("cert" in files) != ("key" in files):
        raise ImproperlyConfigured(
            f"{MYSQL} needs both ssl-cert and ssl-key for a client certificate. "
            "The server's authority goes in ssl-ca."
        )
    if files.keys() & {"ca", "capath"}:
        mode = mode if mode == "VERIFY_CA" else _IDENTITY
    elif mode.startswith("VERIFY"):  # MySQL's own library does not look for the system's.
        system = ssl.get_default_verify_paths()
        found = {"ca": system.cafile, "capath": system.capath}
        files = files | {role: path for role, path in found.items() if path}
    elif mode == "PREFERRED":
        if is_local and not files:
            return {}
        mode = "REQUIRED"
    return {"ssl_mode": mode} | ({"ssl": files} if files else {})


def verified_redis_url(url: str) -> str:
    """Spells out the TLS checks, since Celery makes none unless it is told to."""
    parts = urlsplit(url)
    options = {name: choices[0] for name, choices in _REDIS_CHOICES.items()}
    for name, value in parse_qsl(parts.query, keep_blank_values=True):
        if name in _REDIS_FILES:
            options[name] = _readable_path(REDIS, name, value)
        elif choices := _REDIS_CHOICES.get(name):
            options[name] = value.lower().removeprefix("cert_")
            if options[name] not in choices:
                raise ImproperlyConfigured(f"{REDIS} needs {' or '.join(choices)} for {name}.")
        else:
            raise _unknown_option(REDIS, name, *_REDIS_FILES, *_REDIS_CHOICES)
        if parts.scheme != "rediss":
            raise ImproperlyConfigured(f"{REDIS} must start with rediss:// to use {name}.")
    query = f"?{urlencode(options)}" if parts.scheme == "rediss" else ""
    return f"{parts.scheme}://{parts.netloc}{parts.path}{query}"


def _normalize(word: str) -> str:
    return re.sub(r"[\W_]", "", word.lower())


def _readable_path(variable: str, name: str, value: str) -> str:
    """The absolute path of a readable file. Workers change their directory."""
    path = os.path.expanduser(value)  # noqa: PTH111 - `Path` raises for an unknown user
    if "\0" in path or not os.access(path, os.R_OK):
        raise ImproperlyConfigured(f"{variable} names a file for {name} that cannot be read.")
    return str(Path(path).absolute())


def _unknown_option(variable: str, name: str, *known: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(
        f"{variable} has the unknown option {name!r}. Remove it, or use {', '.join(known)}."
    )
