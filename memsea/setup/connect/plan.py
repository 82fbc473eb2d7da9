"""Works out every edit before making any, so that one bad file leaves no client half set up."""

from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from memsea.core.errors import InvalidInput
from memsea.setup.connect.clients import Client, every_client
from memsea.setup.connect.entries import ConfigEntry
from memsea.setup.connect.files import SettingsFile, reporting_file_errors
from memsea.setup.connect.skill import Skill

# What is left of a file that held nothing but Memsea's entries, without white space.
_EMPTY_FILES = {"", "{}", "[]", '{"version":1}'}


@dataclass(frozen=True)
class Edit:
    file: SettingsFile
    text: str | None  # None deletes the file
    added: list[ConfigEntry]
    removed: list[ConfigEntry]

    @property
    def is_new(self) -> bool:
        return self.file.content is None

    def apply(self) -> Path | None:
        """Write or delete the file. Return the path of its backup, if it needed one."""
        with reporting_file_errors(self.file.path):
            backup = self.file.back_up() if self._needs_backup() else None
            if self.text is None:
                self.file.delete()
            else:
                self.file.replace(self.text)
        return backup

    def _needs_backup(self) -> bool:
        if self.is_new or isinstance([*self.added, *self.removed][0], Skill):
            return False
        return self.text is not None or self.file.text != _with(self.removed[::-1], "")


def connect_edits(client: Client, *, hooks: bool = True, capture: bool = False) -> list[Edit]:
    if capture and not client.capture:
        able = " and ".join(other.title for other in every_client() if other.capture)
        raise InvalidInput(
            f"Memsea cannot read {client.title}'s transcripts, only those of {able}. "
            "Connect without --capture."
        )
    if client.name == "dsh":
        _refuse_second_dsh_layer(client)
    chosen = [*(client.hooks if hooks and not client.hook_obstacle else ())]
    chosen += client.capture if capture else ()
    unwanted = [entry for entry in (*client.hooks, *client.capture) if entry not in chosen]
    return _edits([*chosen, client.server, client.skill], unwanted)


def disconnect_edits(client: Client) -> list[Edit]:
    in_use = {other.skill.path.resolve() for other in other_connected_clients(client)}
    skill = [] if client.skill.path.resolve() in in_use else [client.skill]
    return _edits([], [client.server, *client.capture, *reversed(client.hooks), *skill])


def connected_clients() -> list[Client]:
    found = []
    for client in every_client():
        with suppress(InvalidInput):  # a client cannot use a file that is unreadable either
            if is_present(client.server):
                found.append(client)
    return found


def other_connected_clients(client: Client) -> list[Client]:
    return [other for other in connected_clients() if other.arguments != client.arguments]


def captures(client: Client) -> bool:
    return any(map(is_present, client.capture))


def is_present(entry: ConfigEntry) -> bool:
    with reporting_file_errors(entry.path):
        return entry.is_in(SettingsFile.read(entry.path).text)


def _refuse_second_dsh_layer(client: Client) -> None:
    """Refuse to connect both dsh's home and a profile, which would load Memsea twice."""
    for other in other_connected_clients(client):
        if other.name == client.name and not (other.profile and client.profile):
            raise InvalidInput(
                f"Memsea is already in {other.server.path}, and would be loaded twice. "
                f"Run `memsea disconnect {other.arguments}` first."
            )


def _edits(wanted: list[ConfigEntry], unwanted: list[ConfigEntry]) -> list[Edit]:
    edits = []
    for path in dict.fromkeys(entry.path for entry in [*wanted, *unwanted]):
        with reporting_file_errors(path):
            edit = _edit(SettingsFile.read(path), wanted, unwanted)
            if edit.added or edit.removed:
                edit.file.require_writable()
                edits.append(edit)
    return edits


def _edit(file: SettingsFile, wanted: list[ConfigEntry], unwanted: list[ConfigEntry]) -> Edit:
    text = file.text
    wanted = [entry for entry in wanted if entry.path == file.path]
    removed = [entry for entry in unwanted if entry.path == file.path and entry.is_in(text)]
    added = [entry for entry in wanted if entry.add(text) != text]
    text = _with(added, _without(removed, text))
    if removed and not wanted:
        return Edit(file, _original_text(file, text, removed), added, removed)
    return Edit(file, text, added, removed)


def _original_text(file: SettingsFile, remainder: str, removed: list[ConfigEntry]) -> str | None:
    """Return the file's text from before connecting, or None if it should be deleted.

    Only a backup can tell whether an empty section, or the file itself, was there before.
    """
    for backup in reversed(file.backups()):
        with suppress(ValueError):
            old = backup.text
            is_clean = _without(removed, old) == old
            if is_clean and _without(removed, _with(removed[::-1], old)) == remainder:
                return old
    is_empty = "".join(remainder.split()) in _EMPTY_FILES
    return None if is_empty and not file.path.is_symlink() else remainder


def _with(entries: list[ConfigEntry], text: str) -> str:
    return reduce(lambda edited, entry: entry.add(edited), entries, text)


def _without(entries: list[ConfigEntry], text: str) -> str:
    return reduce(lambda edited, entry: entry.remove(edited), entries, text)
