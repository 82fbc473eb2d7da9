"""`memsea project`: shows the working directory's project, or chooses another."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memsea.cli import display
from memsea.client.memory import Memory
from memsea.client.workspace import workspaces
from memsea.client.workspace.projects import Projects, workspace_of
from memsea.client.workspace.workspace_file import memory_is_off, read_settings
from memsea.core.errors import InvalidInput, MemseaError
from memsea.core.names import check_name
from memsea.core.types import Json


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = ArgumentParser(prog=f"memsea {name}", description=summary)
    parser.add_argument("name", nargs="?", metavar="NAME", help="save there from now on")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)
    with display.showing_errors(as_json=options.json):
        if options.name is not None:
            _choose(check_name(options.name, "project"), Path.cwd())
        state = describe_project(Memory(via="cli"))
    display.show(state, "\n".join(project_lines(state)), as_json=options.json)


def describe_project(memory: Memory, *, ask_server: bool = True) -> Json:
    if memory_is_off(Path.cwd()):
        return {"project": None, "also": [], "advice": "Memory is switched off here."}
    projects = memory.use_workspace(Path.cwd())
    also = [name for name in projects.also if _has_cards(memory, name, ask_server=ask_server)]
    advice = next((projects.offer(name) for name in also if name in projects.offered), "")
    if not (advice or memory.account.covers(projects.current)):
        advice = "The token does not cover it. `memsea project NAME` chooses another."
    return {"project": projects.current, "also": also, "advice": advice}


def project_lines(state: Json) -> Iterator[str]:
    also = f", and reads {', '.join(state['also'])} too" if state["also"] else ""
    yield f"Project  {state['project'] or 'none'}{also}"
    if state["advice"]:
        yield f"         {state['advice']}"


def offer_once(memory: Memory, projects: Projects) -> None:
    for name in projects.offered:
        topic = "cli", projects.current, name
        if not workspaces.was_told(*topic) and _has_cards(memory, name, ask_server=True):
            workspaces.record_told(*topic)
            print(projects.offer(name), file=sys.stderr)


def _has_cards(memory: Memory, project: str, *, ask_server: bool) -> bool:
    if not memory.account.covers(project):
        return False
    with suppress(MemseaError):
        has_replica = memory.count_offline(project)
        return bool(has_replica or (ask_server and memory.stats(project)["cards"]))
    return False


def _choose(name: str, directory: Path) -> None:
    if os.environ.get("MEMSEA_PROJECT"):
        raise InvalidInput("MEMSEA_PROJECT names the project. Unset it first.")
    if path := read_settings(directory).project_file:
        raise InvalidInput(f"{path} names the project. Change it there.")
    if (root := workspace_of(directory)) is None:
        raise InvalidInput("Run this in a repository or a folder of its own, not in your home.")
    try:
        workspaces.choose(root, name)
    except OSError as error:
        raise MemseaError(f"The choice cannot be saved: {error}") from None
