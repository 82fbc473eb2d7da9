"""`memsea folder`: links a folder to a project and syncs it, or lists or removes links."""

import json
import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from memsea.cli import display, prompts
from memsea.client.memory import Memory
from memsea.client.workspace.projects import chosen_project, resolve_project
from memsea.client.workspace.workspace_file import memory_is_off
from memsea.core.formats.decoding import encoding_option
from memsea.folder import background, links, service
from memsea.folder.links import LinkedFolder

WATCH_SECONDS = 1
MAX_LINES = 50


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = _parser(name, summary)
    options = parser.parse_args(arguments)
    if options.list:
        found = links.all_links()
        text = "\n".join(map(LinkedFolder.describe, found)) or "No folder is linked."
        reply = {"results": [link.as_json() for link in found]}
        return display.show(reply, text, as_json=options.json)
    if options.directory is None:
        parser.error("name a folder, or use --list")
    with display.showing_errors(as_json=options.json):
        return _act(options)


def _act(options: Namespace) -> None:
    if options.unlink:
        service.unlink(options.directory)
        text = f"Unlinked {options.directory}. Its files and its cards are as they were."
        return display.show({"unlinked": str(options.directory)}, text, as_json=options.json)

    memory = Memory(via=links.VIA)
    project, path = _project(options.project, options.directory), options.directory
    link = service.link(memory, project, path, encoding=options.encoding, relink=options.relink)
    link = service.sync(memory, link.path, missing=options.missing)
    if link.report.missing and not options.json and prompts.can_ask():
        link = _ask_about_missing(memory, link)
    _show(link, as_json=options.json)
    if options.watch:
        _watch(memory, link, as_json=options.json)
    return sys.exit(1) if link.report.stopped or link.report.problems else None


def offer(directory: Path | None) -> None:
    """Link and sync a folder for `connect`. If none is given, offer one at a terminal."""
    if directory is None:
        if not prompts.can_ask() or memory_is_off(Path.cwd()):
            return
        project = resolve_project(None, Path.cwd())
        directory = Path.home() / "Memsea" / project
        question = f"\nAlso keep the cards of {project} as Markdown files, in {directory}?"
        has_folder = any(link.project == project for link in links.all_links())
        if has_folder or not prompts.agrees(question):
            return
    memory = Memory(via=links.VIA)
    link = service.link(memory, _project(None, directory), directory)
    _show(service.sync(memory, link.path), as_json=False)


def _show(link: LinkedFolder, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(link.as_json(), ensure_ascii=False), flush=True)
        return
    for lines in link.report.notes, link.report.problems:
        more = [f"… and {len(lines) - MAX_LINES} more; --json lists all."]
        for line in lines if len(lines) <= MAX_LINES else lines[:MAX_LINES] + more:
            print(display.inert(line), file=sys.stderr)
    print(display.inert(link.describe()), flush=True)


def _parser(name: str, summary: str) -> ArgumentParser:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    add = parser.add_argument
    add("directory", nargs="?", type=Path, metavar="DIR", help="the cards go in DIR/cards")
    add("--project", help="default: the link's, MEMSEA_PROJECT, or that of the working directory")
    add("--watch", action="store_true", help="keep syncing until interrupted")
    gone = "for files that are gone: archive their cards, or write the files again"
    add("--missing", choices=["archive", "restore"], help=gone)
    add("--encoding", type=encoding_option, default="", help="for files that are not UTF-8")
    add("--relink", action="store_true", help="move the link to this project and server")
    add("--unlink", action="store_true", help="stop syncing DIR, and change nothing")
    add("--list", action="store_true", help="show the linked folders")
    add("--json", action="store_true")
    return parser


def _project(given: str | None, directory: Path) -> str:
    """The given project, else the link's, else that of the working directory."""
    if not given and (link := links.find(directory)):
        return link.project
    return chosen_project(given)


def _ask_about_missing(memory: Memory, link: LinkedFolder) -> LinkedFolder:
    print(display.inert(f"Files missing from {link.path / 'cards'}: {link.report.missing}."))
    if prompts.agrees("Archive their cards?"):
        return service.sync(memory, link.path, missing="archive")
    if prompts.agrees("Write the files again?"):
        return service.sync(memory, link.path, missing="restore")
    return link


def _watch(memory: Memory, shown: LinkedFolder, *, as_json: bool) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    started = time.monotonic()
    while True:
        background.sleep_after(started, WATCH_SECONDS)
        started = time.monotonic()
        with suppress(links.Busy):
            link = service.sync(memory, shown.path, is_interactive=False, wait=0)
            if link.report.changes or link.report.notes or _problems(link) != _problems(shown):
                _show(shown := link, as_json=as_json)


def _problems(link: LinkedFolder) -> object:
    return link.report.stopped, link.report.problems, bool(link.report.offline)
