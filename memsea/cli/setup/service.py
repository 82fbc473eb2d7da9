"""`memsea service`: the local server, started at login."""

import argparse
import json
import os
import sys
from contextlib import suppress

from memsea.cli.server import manage
from memsea.client.status import queues
from memsea.core.errors import MemseaError
from memsea.home import home, write_private
from memsea.setup.service import control
from memsea.setup.service.managers import platform_manager
from memsea.setup.service.settings import ServiceSettings, log_path


def run(name: str, summary: str, arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog=f"memsea {name}", description=summary)
    actions = parser.add_subparsers(metavar="ACTION", dest="action", required=True)
    installing = actions.add_parser("install", help="start it now and at each login")
    installing.add_argument("--port", type=int, help="default: the last one used, or 8765")
    installing.add_argument("--dry-run", action="store_true", help="only print the definition")
    actions.add_parser("uninstall", help="stop it and remove the service; the cards stay")
    asking = actions.add_parser("status", help="exits with 1 unless it is installed and answers")
    asking.add_argument("--json", action="store_true")
    running = actions.add_parser("run", help="what the service runs")
    running.add_argument("--home", required=True)
    options = parser.parse_args(arguments)
    try:
        match options.action:
            case "install":
                install(options.port, dry_run=options.dry_run)
            case "uninstall":
                _uninstall()
            case "status":
                _status(as_json=options.json)
            case "run":
                _serve(options.home)
    except PermissionError as error:
        raise MemseaError(f"{error.filename} cannot be changed: {error.strerror}.") from None


def install(port: int | None = None, *, dry_run: bool = False) -> None:
    manager, settings = platform_manager(), control.settings_for(port)
    if dry_run:
        print(f"Would write the {manager.kind} {manager.path}:\n\n{manager.definition()}")
        return
    control.install(manager, settings)
    print(f"Memsea is serving at {settings.url}, and will start at each login.")
    print(f"  Service: {manager.path}\n  Log:     {log_path()}")
    if settings.environment:
        print(f"  Kept:    {', '.join(sorted(settings.environment))}")
    print("  Sign in: run `memsea login-link`")
    if any(queue.is_local and queue.pending for queue in queues()):
        print("  Next:    run `memsea login` to upload the cards that you saved without a server")


def _uninstall() -> None:
    if control.uninstall(platform_manager()):
        print(f"The service is stopped and removed. Your cards are still in {home()}.")
    else:
        print("The service is not installed.")


def _status(*, as_json: bool) -> None:
    manager = platform_manager()
    state = control.status(manager)
    if as_json:
        print(json.dumps(state, ensure_ascii=False, indent=2))
    elif not state["installed"]:
        print(f"No service is installed for {home()}. Run `memsea service install`.")
    else:
        login = "starts at login" if state["starts_at_login"] else "is not enabled"
        answer = "answers" if state["answering"] else "does not answer"
        print(f"The {manager.kind} {manager.path} {login}.")
        print(f"The server {answer} at {state['url']}. Its log is {state['log']}.")
    if not (state["starts_at_login"] and state["answering"]):
        sys.exit(1)


def _serve(folder: str) -> None:
    os.environ["MEMSEA_HOME"] = folder
    with suppress(OSError):  # there is none yet, or Windows has it open
        log_path().replace(log_path().with_suffix(".previous.log"))
    # Private, as it shows a sign-in link. On Windows a service has no other output.
    write_private(log_path(), "")
    sys.stdout = sys.stderr = log_path().open("a", encoding="utf-8", buffering=1)
    settings = ServiceSettings.load()
    os.environ.update(settings.environment)
    manage(["serve", "--port", str(settings.port)])
