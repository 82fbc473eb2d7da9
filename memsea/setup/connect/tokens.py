"""Checks and keeps tokens. They live in Memsea's configuration, never in a client's files."""

import os
import subprocess
from contextlib import suppress

from memsea.client import configuration
from memsea.client.configuration import Connection
from memsea.client.transport.server import Server
from memsea.core.errors import InvalidInput, MemseaError, Unauthorized
from memsea.core.types import Json
from memsea.setup.connect.launcher import own_program
from memsea.setup.service.settings import ServiceSettings

ANSWER_SECONDS = 10


def identify(connection: Connection) -> Json:
    if not (connection.token.isascii() and connection.token.isprintable()):
        raise InvalidInput("The token has characters that no token has. Copy it again.")
    return Server(connection).call("GET", "/api/v1/me/", expect="agent", seconds=ANSWER_SECONDS)


def describe(identity: Json) -> str:
    return "the agent {agent} of {user} in the namespace {namespace}".format(**identity)


def client_tokens() -> dict[str, str]:
    return configuration.read_saved().get("client_tokens", {})


def give(client: str, token: str) -> Json:
    """Save a client's own token once the server accepts it. Returns its identity."""
    identity = identify(_saved_connection()._replace(token=token))
    _save(client_tokens() | {client: token})
    return identity


def issue(client: str) -> Json:
    """Give a client a token from the local server, for the same person as the shared one."""
    connection = _saved_connection()
    if not configuration.read_saved().get("local"):
        raise InvalidInput(
            f"{connection.url} is not this home's server. Run `memsea token create --agent "
            f"{client}` there, and give the result with --token."
        )
    owner = identify(connection)
    if token := client_tokens().get(client):
        with suppress(Unauthorized):
            return identify(connection._replace(token=token))
    options = {"agent": client} | {name: owner[name] for name in ("namespace", "user", "access")}
    arguments = [f"--{name}={value}" for name, value in options.items()]
    arguments += [f"--project={project}" for project in owner["projects"] or ()]
    done = subprocess.run(
        [own_program(), "token", "create", *arguments],
        env=ServiceSettings.load().environment | os.environ,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise MemseaError(f"No token could be made: {done.stderr.strip()}")
    return give(client, done.stdout.strip())


def drop(client: str) -> None:
    _save({name: token for name, token in client_tokens().items() if name != client})


def _saved_connection() -> Connection:
    """Whatever the environment says, since a client will not see it."""
    saved = configuration.read_saved()
    if not saved.get("url"):
        raise InvalidInput(
            "A token needs a server. Run `memsea login URL` or `memsea serve` first."
        )
    return Connection(saved["url"], saved.get("token", ""), saved.get("ca_file", ""))


def _save(tokens: dict[str, str]) -> None:
    configuration.save(configuration.read_saved() | {"client_tokens": tokens})
