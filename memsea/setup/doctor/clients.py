"""Checks each connected client's entry, and when its hook last ran."""

import shutil
from collections.abc import Iterator

from memsea.core.errors import InvalidInput
from memsea.home import home
from memsea.hooks import activity
from memsea.setup.connect.clients import CLIENTS, Client, every_client
from memsea.setup.connect.files import SettingsFile, reporting_file_errors
from memsea.setup.connect.json_entries import HooksEntry
from memsea.setup.connect.plan import captures, is_present
from memsea.setup.doctor.check import Check, ago
from memsea.setup.launcher import home_in


def checks() -> Iterator[Check]:
    runs = activity.last_runs()
    findings: list[Check] = []
    hooked = {}
    for client in every_client():
        try:
            if is_present(client.server):
                findings.append(_entry(client))
            if client.hooks and all(map(is_present, client.hooks)):
                hooked[client.name] = client
                findings += _missing_events(client)
            if captures(client):
                hooked[activity.capture_name(client.name)] = client
                message = f"{client.title}'s conversations are captured into `personal`."
                findings.append(Check("ok", "capture", message))
            else:  # an old failure could never be cleared
                runs.pop(activity.capture_name(client.name), None)
        except InvalidInput as error:
            fix = f"{client.title} probably cannot read it either."
            findings.append(Check("warning", "client_unreadable", error.message, fix))
    fix = f"Run `memsea connect CLIENT` with one of {', '.join(CLIENTS)}."
    yield from findings or [Check("warning", "no_clients", "No client is connected.", fix)]
    for name, client in hooked.items():
        if name not in runs and name != "dsh":  # whose sandbox keeps the hook from recording
            fix = f"Restart {client.title} and send a prompt. {client.hook_step}".strip()
            yield Check("warning", "hook_never_ran", f"No run of {name}'s hook is on record.", fix)
    for name, run in runs.items():
        message = f"The hook of {name} last ran {ago(run.at)}"
        if run.problem:
            fix = "Correct any error above. The next prompt clears this."
            yield Check("warning", "hook_failed", f"{message}: {run.problem}", fix)
        else:
            yield Check("ok", "hook", f"{message}.")


def _missing_events(client: Client) -> Iterator[Check]:
    for entry in (entry for entry in client.hooks if isinstance(entry, HooksEntry)):
        if missing := entry.missing_events(SettingsFile.read(entry.path).text):
            message = f"{client.title} has no hook on {', '.join(missing)}."
            fix = f"Run `memsea connect {client.arguments}`."
            yield Check("warning", "hook_missing", message, fix)


def _entry(client: Client) -> Check:
    with reporting_file_errors(client.server.path):
        command = client.server.command_in(SettingsFile.read(client.server.path).text)
    fix = f"Run `memsea connect {client.arguments}`."
    if command and not shutil.which(command[0]):
        message = f"{client.title} starts {command[0]}, which is not there."
        return Check("error", "client_program_missing", message, fix)
    if command and home_in(command) != home():
        message = f"{client.title} uses the home {home_in(command)}, not {home()}."
        return Check("warning", "client_other_home", message, fix)
    return Check("ok", "client", f"{client.title} is connected, in {client.server.path}.")
