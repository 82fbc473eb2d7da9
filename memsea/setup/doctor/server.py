"""Checks the configuration, the way to the server, and each token."""

import os
from collections.abc import Iterator

from memsea import __version__
from memsea.client.configuration import ServerConfig, load_config, read_saved, saved_path
from memsea.client.transport.api import Api
from memsea.core.errors import MemseaError
from memsea.core.names import PERSONAL
from memsea.core.types import Json
from memsea.disk import DISK_FULL
from memsea.setup.connect import tokens
from memsea.setup.doctor.check import Check
from memsea.setup.service.control import health
from memsea.setup.service.settings import log_path, settings_path


def checks() -> Iterator[Check]:
    try:
        config = load_config()
    except MemseaError as error:
        fix = f"Correct the MEMSEA_ variables or {saved_path()}, or delete it and log in again."
        yield Check("error", "configuration_invalid", error.message, fix)
        return
    if config is None:
        message = "No server is configured, so cards stay in a local file and are found by keyword."
        fix = "Run `memsea service install`, or `memsea login URL` for a team's server."
        yield Check("warning", "not_configured", message, fix)
        return
    yield _source(config)
    try:
        state = health(config)
    except MemseaError as error:
        yield Check("error", "server_unreachable", error.message, _how_to_reach(config, error))
        return
    yield from _server(state)
    yield from _server_disk(config)
    yield from _token(config, "The token", "`memsea login URL`")
    for client in read_saved().get("client_tokens", {}):
        if (own := load_config(client)) and own != config:
            yield from _token(own, f"{client}'s token", f"`memsea connect {client} --token -`")


def _source(config: ServerConfig) -> Check:
    saved = read_saved()
    if (config.url, config.token) == (saved.get("url"), saved.get("token")):
        return Check("ok", "configuration", f"{saved_path()} names {config.url}.")
    variables = " and ".join(filter(os.environ.get, ["MEMSEA_URL", "MEMSEA_TOKEN"]))
    message = f"{config.url} is used through {variables}, which clients may not pass on."
    return Check("warning", "configuration_not_saved", message, "Run `memsea login` to save it.")


def _how_to_reach(config: ServerConfig, error: MemseaError) -> str:
    if "CERTIFICATE" in error.message or error.details.get("field") == "ca_file":
        return "For a private CA, run `memsea login --ca-file FILE`."
    saved = read_saved()
    if not (saved.get("local") and saved.get("url") == config.url):
        return "Check the network, the address and the server. Writes wait in the queue meanwhile."
    if settings_path().exists():
        return f"See {log_path()}. `memsea service install` starts the service again."
    return "Run `memsea serve`, or `memsea service install` to start it at each login."


def _server(state: Json) -> Iterator[Check]:
    version = str(state.get("version"))
    yield Check("ok", "server", f"Memsea {version} answers.")
    if version.split(".")[:2] != __version__.split(".")[:2]:
        message = f"The server is {version}, and this client is {__version__}."
        yield Check("warning", "version_differs", message, "Upgrade the older one, and restart it.")
    if state.get("semantic") == "ready":
        yield Check("ok", "semantic", "Search is by meaning and by keyword.")
    else:
        message = f"The server cannot search by meaning (model: {state.get('semantic')})."
        fix = state.get("semantic_detail") or "See the server's log."
        yield Check("warning", "keyword_only", message, fix)


def _server_disk(config: ServerConfig) -> Iterator[Check]:
    try:
        Api(config._replace(token=""), 5).readiness()
    except MemseaError as error:  # the token's check reports any other outage
        if error.details.get("cause") == DISK_FULL:
            fix = "Free some space there. Writes wait in the queue meanwhile."
            yield Check("error", "server_disk_full", error.message, fix)


def _token(config: ServerConfig, name: str, replacing: str) -> Iterator[Check]:
    fix = f"Make another with `memsea token create` on the server, and give it to {replacing}."
    try:
        identity = tokens.identify(config)
    except MemseaError as error:
        if error.is_outage:
            yield Check("error", "server_failing", error.message, "Try again, and see its log.")
        else:
            yield Check("error", "token_refused", f"{name} was refused: {error.message}", fix)
        return
    yield Check("ok", "identity", f"{name} is that of {tokens.describe(identity)}.")
    projects = identity["projects"]
    scope = "every project" if projects is None else ", ".join(projects)
    if identity["access"] != "rw":
        yield Check("warning", "read_only", f"{name} can read {scope}, but save nothing.", fix)
    else:
        yield Check("ok", "access", f"{name} can read and write {scope}.")
    if identity.get("excludes_personal") or (projects is not None and PERSONAL not in projects):
        message = f"{name} does not cover {PERSONAL}, so your preferences are not recalled."
        yield Check("warning", "personal_not_covered", message, fix)
