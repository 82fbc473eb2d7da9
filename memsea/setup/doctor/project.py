"""Checks that each token reaches the working directory's project, and that it is the right one."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memsea.client.configuration import ServerConfig, client_tokens, load_config
from memsea.client.transport.api import Api
from memsea.client.workspace.projects import Projects, find_projects
from memsea.client.workspace.workspace_file import WORKSPACE_FILE, memory_is_off
from memsea.core.errors import MemseaError, Unauthorized
from memsea.setup.connect import tokens
from memsea.setup.doctor.check import Check

CHOOSE = "Run `memsea project NAME` here to choose one."


def checks() -> Iterator[Check]:
    try:
        if memory_is_off(Path.cwd()):
            yield Check("ok", "memory_off", f"{WORKSPACE_FILE} switches memory off here.")
            return
    except MemseaError as error:
        fix = "Correct the file. Until then nothing is recalled, saved or captured here."
        yield Check("error", "workspace_file_invalid", error.message, fix)
        return
    with suppress(MemseaError):  # the server's checks report it
        yield from dict.fromkeys(_tokens())


def _tokens() -> Iterator[Check]:
    holders: dict[ServerConfig | None, str] = {}
    for client in None, *client_tokens():
        holders.setdefault(load_config(client), f"{client}'s token" if client else "the token")
    used: dict[str, str] = {}
    for config, holder in holders.items():
        if config is None:
            continue
        with suppress(Unauthorized):
            covered = tokens.identify(config)["projects"]
            projects = _projects_under(covered)
            if covered is None or projects.current in covered:
                used.setdefault(projects.current, holder)
            else:
                limit = f"{holder} covers only {', '.join(covered)}"
                message = f"This folder's project is {projects.current}, but {limit}."
                yield Check("warning", "project_not_covered", message, CHOOSE)
            yield from _alternatives(projects, Api(config, tokens.ANSWER_SECONDS).project_names())
    if len(used) > 1:
        places = " and ".join(f"{holder} saves in {name}" for name, holder in used.items())
        yield Check("warning", "projects_differ", f"In this folder, {places}.", CHOOSE)


def _alternatives(projects: Projects, existing: list[str]) -> Iterator[Check]:
    current = projects.current
    for name in projects.offered:
        if name in existing:
            fix = f"`memsea project {current}` keeps it as it is."
            yield Check("warning", "project_not_shared", projects.offer(name), fix)
    others = [name for name in existing if name != current]
    if (namesake := _projects_under(others).current) in others:
        message = f"This folder saves in {current}, but there is also a project {namesake}."
        fix = f"If that is this folder's, run `memsea project {namesake}` here. "
        fix += f"`memsea project {current}` keeps them apart."
        yield Check("warning", "project_namesake", message, fix)


def _projects_under(covered: list[str] | None) -> Projects:
    return find_projects(None, Path.cwd(), lambda: covered, remember=False)
