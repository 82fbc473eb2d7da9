"""`memsea login`: saves a server and a token, and uploads what was saved without one."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import Counter
from contextlib import suppress
from pathlib import Path

from memsea.cli import asking, display
from memsea.client import configuration, inspection
from memsea.client.configuration import Connection
from memsea.client.http import Json
from memsea.client.memory import Memory
from memsea.connect import tokens
from memsea.core.errors import InvalidInput, MemseaError, Unauthorized, Unavailable

SHOWN_CARDS = 10
SHOWN_CHARS = 80
# What holds for one server only, and must not be carried over to the next.
_OF_THE_SERVER = ("url", "token", "local", "ca_file", "allow_http", "client_tokens")


def run(name: str, summary: str, arguments: list[str]) -> None:
    options = _parser(name, summary).parse_args(arguments)
    earlier = configuration.read_saved()
    settings = _settings(earlier, options)
    connection = Connection(settings["url"], settings["token"], settings.get("ca_file", ""))
    identity = tokens.identify(connection)
    configuration.save(settings := _without_anothers_tokens(settings, connection, identity))
    print(display.inert(f"Logged in to {connection.url} as {tokens.describe(identity)}."))
    if dropped := earlier.get("client_tokens", {}).keys() - settings.get("client_tokens", {}):
        print(f"Dropped the earlier login's tokens of {', '.join(sorted(dropped))}.")
    # The upload must go to the server that was just named.
    for variable, value in ("MEMSEA_URL", connection.url), ("MEMSEA_TOKEN", connection.token):
        if os.environ.pop(variable, "").strip().rstrip("/") not in ("", value):
            print(f"{variable} is set, and overrides this until you unset it.")
    _upload(connection.url, identity, options.upload)
    with suppress(Unavailable):  # `doctor` reports a damaged file
        _mention_stranded_writes()


def _mention_stranded_writes() -> None:
    for queue in inspection.queues():
        if queue.unsent and not (queue.in_use or queue.is_local):
            advice = "Log in there again to send them."
            print(f"Unsent writes of {queue.owner}: {queue.unsent}. {advice}")


def _parser(name: str, summary: str) -> ArgumentParser:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    add = parser.add_argument
    add("url", nargs="?", metavar="URL", help="default: MEMSEA_URL, or the saved server")
    add("--token", help="default: MEMSEA_TOKEN, or else it is asked for or read from stdin")
    add("--ca-file", type=Path, metavar="FILE", help="trust this private CA (PEM)")
    add("--allow-http", action="store_true", help="accept plain HTTP beyond this machine")
    add("--upload", action=BooleanOptionalAction, help="send local cards; default: ask")
    add("--yes", "-y", dest="upload", action="store_const", const=True, help="same as --upload")
    parser.set_defaults(
        ca_file=os.environ.get("MEMSEA_CA_FILE") or None,
        allow_http=os.environ.get("MEMSEA_ALLOW_HTTP") == "1",
    )
    return parser


def _settings(earlier: Json, options: Namespace) -> Json:
    url = options.url or os.environ.get("MEMSEA_URL") or earlier.get("url", "")
    if not (url := url.strip().rstrip("/")):
        raise InvalidInput("No server is saved yet. Run `memsea login URL`, or `memsea serve`.")
    settings = {
        key: value
        for key, value in earlier.items()
        if url == earlier.get("url") or key not in _OF_THE_SERVER
    }
    if options.allow_http:
        settings["allow_http"] = True
    if options.ca_file:
        if not (ca_file := options.ca_file.expanduser().absolute()).is_file():
            raise InvalidInput(f"--ca-file: there is no file {ca_file}.")
        settings["ca_file"] = str(ca_file)
    configuration.check_url(url, settings.get("allow_http", False))
    return settings | {"url": url, "token": _token(url, settings.get("token", ""), options)}


def _without_anothers_tokens(settings: Json, connection: Connection, identity: Json) -> Json:
    """After a login as someone else, no client may go on acting as the earlier person."""

    def is_kept(token: str) -> bool:
        with suppress(Unauthorized):
            holder = tokens.identify(connection._replace(token=token))
            return all(holder[name] == identity[name] for name in ("namespace", "user"))
        return False

    own = settings.get("client_tokens", {})
    return settings | (
        {"client_tokens": {name: own[name] for name in own if is_kept(own[name])}} if own else {}
    )


def _token(url: str, saved: str, options: Namespace) -> str:
    # A token in the environment goes only to the server that the environment names, if it does.
    is_for_here = os.environ.get("MEMSEA_URL", "").strip().rstrip("/") in ("", url)
    token = options.token or (os.environ.get("MEMSEA_TOKEN", "") if is_for_here else "")
    if token == "-" or (not token and (options.url or not saved)):
        token = asking.read_token()
    if not (token := token.strip() or saved):
        raise InvalidInput(
            "No token was given. Pipe it in, or use --token. `memsea token create --agent NAME` "
            "makes one on the server."
        )
    return token


def _upload(url: str, identity: Json, agreed: bool | None) -> None:
    memory = Memory(via="cli")
    if not (cards := memory.local_cards()):
        return
    projects = Counter(card["project"] for card in cards)
    _show(cards, projects)
    if obstacle := _obstacle(identity, projects):
        if agreed:
            raise InvalidInput(f"Nothing was uploaded: {obstacle}.")
        print(f"They stay here: {obstacle}.")
    elif agreed or (agreed is None and asking.agrees(f"Upload them to {url}?")):
        memory.upload_local()
        _report(memory.sync(projects=list(projects)), len(cards))
    else:
        print("They stay here, out of recall. `memsea login --upload` sends them.")


def _show(cards: list[Json], projects: Counter[str]) -> None:
    counts = ", ".join(f"{count} in {project}" for project, count in projects.items())
    print(f"Cards saved on this machine without a server: {counts}.")
    for card in cards[:SHOWN_CARDS]:
        text = " ".join((card["title"] or card["text"]).split())
        print(display.inert(f"  {card['project']}  {text[:SHOWN_CHARS]}"))
    if rest := len(cards[SHOWN_CARDS:]):
        print(f"  and {rest} more")


def _obstacle(identity: Json, projects: Counter[str]) -> str:
    if identity["access"] != "rw":
        return "this token is read-only"
    if identity["projects"] is not None and (others := projects.keys() - identity["projects"]):
        return f"this token does not cover {', '.join(sorted(others))}"
    return ""


def _report(status: Json, count: int) -> None:
    if unsent := status["pending"] + status["conflicts"] + status["blocked"]:
        raise MemseaError(f"Writes still in the queue: {unsent}. `memsea status` says why.")
    print(f"Uploaded: {count}.")
