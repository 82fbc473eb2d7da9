"""Works out every edit before making any, so that one bad file leaves no client half set up."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from memsea.core.errors import InvalidInput
from memsea.setup.connect.clients import Client, every_client
from memsea.setup.connect.files import SettingsFile, explaining
from memsea.setup.connect.parts import Part
from memsea.setup.connect.skill import Skill

# What is left of a file that held nothing but Memsea's parts, without white space.
_VACANT = {"", "{}", "[]", '{"version":1}'}


@dataclass(frozen=True)
class Edit:
    file: SettingsFile
    text: str | None  # None deletes the file
    added: list[Part]
    removed: list[Part]

    @property
    def is_new(self) -> bool:
        return self.file.content is None

    def apply(self) -> Path | None:
        """Returns the backup, if there was anything of the user's to keep."""
        with explaining(self.file.path):
            backup = self.file.back_up() if self._holds_users_work() else None
            if self.text is None:
                self.file.delete()
            else:
                self.file.replace(self.text)
        return backup

    def _holds_users_work(self) -> bool:
        if self.is_new or isinstance([*self.added, *self.removed][0], Skill):
            return False
        return self.text is not None or self.file.text != _with(self.removed[::-1], "")


def connecting(client: Client, *, hooks: bool = True, capture: bool = False) -> list[Edit]:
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
    unwanted = [part for part in (*client.hooks, *client.capture) if part not in chosen]
    return _edits([*chosen, client.server, client.skill], unwanted)


def disconnecting(client: Client) -> list[Edit]:
    skill_is_shared = any(
        other.skill.path.resolve() == client.skill.path.resolve() for other in others(client)
    )
    skill = [] if skill_is_shared else [client.skill]
    return _edits([], [client.server, *client.capture, *reversed(client.hooks), *skill])


def connected() -> list[Client]:
    found = []
    for client in every_client():
        with suppress(InvalidInput):  # a client cannot use a file that is unreadable either
            if is_present(client.server):
                found.append(client)
    return found


def others(client: Client) -> list[Client]:
    """The other clients that are connected."""
    return [other for other in connected() if other.arguments != client.arguments]


def captures(client: Client) -> bool:
    return any(map(is_present, client.capture))


def is_present(part: Part) -> bool:
    with explaining(part.path):
        return part.is_in(SettingsFile.read(part.path).text)


def _refuse_second_dsh_layer(client: Client) -> None:
    """The home's patch applies on top of each profile's, and a row may be there only once."""
    for other in others(client):
        if other.name == client.name and not (other.profile and client.profile):
            raise InvalidInput(
                f"Memsea is already in {other.server.path}, and would be loaded twice. "
                f"Run `memsea disconnect {other.arguments}` first."
            )


def _edits(wanted: Sequence[Part], unwanted: Sequence[Part]) -> list[Edit]:
    edits = []
    for path in dict.fromkeys(part.path for part in [*wanted, *unwanted]):
        with explaining(path):
            edit = _edit(
                SettingsFile.read(path),
                [part for part in wanted if part.path == path],
                [part for part in unwanted if part.path == path],
            )
            if edit.added or edit.removed:
                edit.file.require_writable()
                edits.append(edit)
    return edits


def _edit(file: SettingsFile, wanted: list[Part], unwanted: list[Part]) -> Edit:
    text = file.text
    removed = [part for part in unwanted if part.is_in(text)]
    added = [part for part in wanted if part.add(text) != text]
    text = _with(added, _without(removed, text))
    if removed and not wanted:
        return Edit(file, _as_it_was(file, text, removed), added, removed)
    return Edit(file, text, added, removed)


def _as_it_was(file: SettingsFile, remainder: str, removed: list[Part]) -> str | None:
    """Only a backup can tell whether an empty section, or the file itself, was there before."""
    for backup in reversed(file.backups()):
        with suppress(ValueError):
            old = backup.text
            if _without(removed, old) == old and (
                _without(removed, _with(removed[::-1], old)) == remainder
            ):
                return old
    is_vacant = "".join(remainder.split()) in _VACANT
    return None if is_vacant and not file.path.is_symlink() else remainder


def _with(parts: list[Part], text: str) -> str:
    return reduce(lambda edited, part: part.add(edited), parts, text)


def _without(parts: list[Part], text: str) -> str:
    return reduce(lambda edited, part: part.remove(edited), parts, text)
