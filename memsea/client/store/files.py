"""The names of the client's files, in `clients/` in the home, and the smallest of those files."""

import hashlib
from contextlib import suppress
from pathlib import Path

from memsea.client.configuration import ServerConfig
from memsea.client.types import Identity
from memsea.home import home, write_private

LOCAL_DATABASE = "local.sqlite3"


def folder() -> Path:
    return home() / "clients"


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:24]


def token_record(config: ServerConfig) -> Path:
    return folder() / f"token-{fingerprint(config.url, config.token)}.json"


def database(config: ServerConfig | None, identity: Identity | None) -> Path:
    """Until the server has identified a token, its writes wait in a file of their own."""
    if config is None:
        return folder() / LOCAL_DATABASE
    if identity:
        # A copy of a server has its identities too, so the host counts. A local port may change.
        return folder() / _agent_name(identity, fingerprint(config.remote_host))
    return folder() / _unidentified_name(config.url, fingerprint(config.token))


def databases_awaiting_consent(
    config: ServerConfig | None, identity: Identity | None
) -> list[Path]:
    """Those written with no server, under another unidentified token, or for another host."""
    paths = list(folder().glob(LOCAL_DATABASE))
    if config:
        paths += sorted(folder().glob(_unidentified_name(config.url, "*")))
        paths += sorted(folder().glob(_agent_name(identity, "*"))) if identity else []
    own = (database(config, None), database(config, identity)) if config else ()
    return [path for path in paths if path not in own]


def record_alias(project: str, given_id: str, card_id: str) -> None:
    """Let the id of a queued card lead to the one that the server found it to duplicate.

    It is a file of its own, so that every agent on this machine can resolve it.
    """
    with suppress(OSError):  # a home that cannot be written queues nothing
        write_private(_alias(project, given_id), card_id)


def resolve_alias(project: str, card_id: str) -> str:
    try:
        return _alias(project, card_id).read_text(encoding="utf-8")
    except OSError:
        return card_id


def _alias(project: str, card_id: str) -> Path:
    return folder() / f"alias-{fingerprint(project, ascii(card_id))}"


def _agent_name(identity: Identity, host_id: str) -> str:
    return f"agent-{fingerprint(identity['agent_uid'])}-{host_id}.sqlite3"


def _unidentified_name(url: str, token_id: str) -> str:
    return f"unconfirmed-{fingerprint(url)}-{token_id}.sqlite3"
