"""`memsea login`: saves a server and a token, and uploads what was saved without one."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import Counter
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from memsea.cli import display, prompts
from memsea.client import configuration
from memsea.client.configuration import ServerConfig
from memsea.client.memory import Memory
from memsea.client.status import queues
from memsea.client.types import Card, Identity
from memsea.client.workspace.projects import token_scope
from memsea.core.errors import InvalidInput, MemseaError, Unauthorized, Unavailable
from memsea.core.names import PERSONAL
from memsea.core.types import Json
from memsea.setup.connect import plan, tokens
from memsea.setup.connect.clients import CLIENTS

SHOWN_CARDS = 10
SHOWN_CHARS = 80
# What holds for one server only, and must not be carried over to the next.
_OF_THE_SERVER = ("url", "token", "local", "ca_file", "allow_http", "client_tokens")


def run(name: str, summary: str, arguments: list[str]) -> None:
    options = _parser(name, summary).parse_args(arguments)
    earlier = configuration.read_saved()
    settings = _server_settings(earlier, options)
    client = options.client
    token = _token(settings, options)
    config = ServerConfig(settings["url"], token, settings.get("ca_file", ""))
    identity = tokens.identify(config)
    if client:
        settings["client_tokens"] = settings.get("client_tokens", {}) | {client: token}
    is_shared = not (client and settings.get("token"))
    if is_shared:
        settings = _without_anothers_tokens(settings | {"token": token}, config, identity)
    if not (options.replace or options.yes):
        _confirm_replacing(earlier, settings, identity, client)
    configuration.save(settings)
    who = f"{client} is logged in" if client else "Logged in"
    print(display.inert(f"{who} to {config.url} as {tokens.describe(identity)}."))
    if client and is_shared:
        print("The command line, and clients with no token of their own, use this token too.")
    if dropped := earlier.get("client_tokens", {}).keys() - settings.get("client_tokens", {}):
        print(f"Dropped the earlier login's tokens of {', '.join(sorted(dropped))}.")
    # The upload must go to the server that was just named.
    for variable, value in ("MEMSEA_URL", config.url), ("MEMSEA_TOKEN", config.token):
        if os.environ.pop(variable, "").strip().rstrip("/") not in ("", value):
            print(f"{variable} is set, and overrides this until you unset it.")
    upload = True if options.yes and options.upload is None else options.upload
    memory = Memory(via="cli", client=client)
    _upload(memory, config.url, identity, upload)
    token_scope(memory.account)  # kept, since it decides a folder's project offline too
    with suppress(Unavailable):  # `doctor` reports a damaged file
        _mention_stranded_writes()


def _mention_stranded_writes() -> None:
    for queue in queues():
        if queue.unsent and not (queue.in_use or queue.is_local):
            advice = "Log in there again to send them."
            print(f"Unsent writes of {queue.owner}: {queue.unsent}. {advice}")


def _parser(name: str, summary: str) -> ArgumentParser:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    add = parser.add_argument
    add("url", nargs="?", metavar="URL", help="default: MEMSEA_URL, or the saved server")
    add("--token", help="default: MEMSEA_TOKEN, or else it is asked for or read from stdin")
    add("--client", choices=CLIENTS, metavar="CLIENT", help="the token is this client's own")
    add("--replace", action="store_true", help="let other clients' identity change; default: ask")
    add("--ca-file", type=Path, metavar="FILE", help="trust this private CA (PEM)")
    add("--allow-http", action="store_true", help="accept plain HTTP beyond this machine")
    add("--upload", action=BooleanOptionalAction, help="send local cards; default: ask")
    add("--yes", "-y", action="store_true", help="same as --replace --upload")
    parser.set_defaults(
        ca_file=os.environ.get("MEMSEA_CA_FILE") or None,
        allow_http=os.environ.get("MEMSEA_ALLOW_HTTP") == "1",
    )
    return parser


def _server_settings(earlier: Json, options: Namespace) -> Json:
    url = options.url or os.environ.get("MEMSEA_URL") or earlier.get("url", "")
    if not (url := url.strip().rstrip("/")):
        raise InvalidInput("No server is saved yet. Run `memsea login URL`, or `memsea serve`.")
    if options.client and _is_same_address(url, earlier.get("url", "")):
        url = earlier["url"]
    stale = () if url == earlier.get("url") else _OF_THE_SERVER
    settings = {key: value for key, value in earlier.items() if key not in stale}
    if options.allow_http:
        settings["allow_http"] = True
    if options.ca_file:
        if not (ca_file := options.ca_file.expanduser().absolute()).is_file():
            raise InvalidInput(f"--ca-file: there is no file {ca_file}.")
        settings["ca_file"] = str(ca_file)
    configuration.check_url(url, settings.get("allow_http", False))
    return settings | {"url": url}


def _is_same_address(*urls: str) -> bool:
    """Whether they differ at most in what they call this machine."""
    with suppress(ValueError):  # `check_url` words the refusal
        parts = [urlsplit(url) for url in urls]
        is_here = all(configuration.is_loopback(each.hostname or "") for each in parts)
        return is_here and len({(each.scheme, each.port, each.path) for each in parts}) == 1
    return False


def _confirm_replacing(
    earlier: Json, settings: Json, identity: Identity, client: str | None
) -> None:
    """Raises unless the new token changes nobody's identity, or the user agrees to it."""
    if not earlier.get("token"):
        return
    is_same_server = earlier.get("url") == settings["url"]

    def changes(name: str | None) -> bool:
        before, after = (
            each.get("client_tokens", {}).get(name) or each["token"] for each in (earlier, settings)
        )
        if not is_same_server or before == after:
            return not is_same_server
        with suppress(InvalidInput, Unauthorized):  # a token that does not work is no loss
            config = ServerConfig(settings["url"], before, settings.get("ca_file", ""))
            return tokens.identify(config) != identity
        return False

    connected = dict.fromkeys(each.name for each in plan.connected_clients() if each.name != client)
    affected = [*filter(changes, connected)]
    if prompts.can_ask():  # a script means to change the one that it logs in
        if client and client in earlier.get("client_tokens", {}) and changes(client):
            affected.append(client)
        if changes(None):
            affected.append("the command line")
    if not affected:
        return
    effect = f"{', '.join(affected)} would act as {tokens.describe(identity)} at {settings['url']}"
    if not prompts.agrees(display.inert(f"From now on, {effect}. Go on?")):
        advice = "--replace goes ahead."
        if is_same_server and not client:
            advice = f"--client CLIENT gives the token to one client, and {advice}"
        raise InvalidInput(f"Nothing was saved, since {effect}. {advice}")


def _without_anothers_tokens(settings: Json, config: ServerConfig, identity: Identity) -> Json:
    """After a login as someone else, no client may go on acting as the earlier person."""
    person = identity["namespace"], identity["user"]

    def is_kept(token: str) -> bool:
        with suppress(Unauthorized):
            holder = tokens.identify(config._replace(token=token))
            return (holder["namespace"], holder["user"]) == person
        return False

    own = settings.get("client_tokens", {})
    kept = {name: token for name, token in own.items() if is_kept(token)}
    return settings | {"client_tokens": kept} if own else settings


def _token(settings: Json, options: Namespace) -> str:
    token = options.token
    if options.client:
        saved = settings.get("client_tokens", {}).get(options.client, "")
    else:
        saved = settings.get("token", "")
        # A token in the environment goes only to the server that the environment names, if any.
        if os.environ.get("MEMSEA_URL", "").strip().rstrip("/") in ("", settings["url"]):
            token = token or os.environ.get("MEMSEA_TOKEN")
    if token == "-" or (not token and (options.url or not saved)):
        token = prompts.read_token()
    if not (token := (token or "").strip() or saved):
        raise InvalidInput(
            "No token was given. Pipe it in, or use --token. `memsea token create --agent NAME` "
            "makes one on the server."
        )
    return token


def _upload(memory: Memory, url: str, identity: Identity, agreed: bool | None) -> None:
    if not (cards := memory.local_cards()):
        return
    projects = Counter(card["project"] for card in cards)
    _show(cards, projects)
    if obstacle := _obstacle(identity, projects):
        if agreed:
            raise InvalidInput(f"Nothing was uploaded: {obstacle}.")
        print(f"They stay here: {obstacle}.")
    elif agreed or (agreed is None and prompts.agrees(f"Upload them to {url}?")):
        memory.upload_local()
        status = memory.sync(projects=list(projects))
        if unsent := status["pending"] + status["conflicts"] + status["blocked"]:
            raise MemseaError(f"Writes still in the queue: {unsent}. `memsea status` says why.")
        print(f"Uploaded: {len(cards)}.")
    else:
        print("They stay here, out of recall. `memsea login --upload` sends them.")


def _show(cards: list[Card], projects: Counter[str]) -> None:
    counts = ", ".join(f"{count} in {project}" for project, count in projects.items())
    print(f"Cards saved on this machine without a server: {counts}.")
    for card in cards[:SHOWN_CARDS]:
        text = " ".join((card["title"] or card["text"]).split())
        print(display.inert(f"  {card['project']}  {text[:SHOWN_CHARS]}"))
    if rest := len(cards[SHOWN_CARDS:]):
        print(f"  and {rest} more")


def _obstacle(identity: Identity, projects: Counter[str]) -> str:
    if identity["access"] != "rw":
        return "this token is read-only"
    if identity["projects"] is not None and (others := projects.keys() - identity["projects"]):
        return f"this token does not cover {', '.join(sorted(others))}"
    if identity.get("excludes_personal") and PERSONAL in projects:
        return f"this token does not cover {PERSONAL}"
    return ""
