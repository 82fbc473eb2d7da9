"""The skill file. Its last line holds a digest of the rest, which shows whether it was edited."""

import hashlib
from dataclasses import dataclass
from importlib.resources import files

from memsea.setup.connect.entries import ConfigEntry


@dataclass(frozen=True)
class Skill(ConfigEntry):
    label = "skill"

    def add(self, text: str) -> str:
        if is_edited(text):
            return text
        return _signed(files(__package__).joinpath("SKILL.md").read_text(encoding="utf-8"))

    def remove(self, text: str) -> str:
        return text if is_edited(text) else ""


def is_edited(text: str) -> bool:
    return bool(text) and text != _signed(text.rpartition("\n<!--")[0])


def _signed(body: str) -> str:
    digest = hashlib.sha256(body.encode()).hexdigest()[:12]
    return f"{body}\n<!-- From memsea connect ({digest}), which leaves an edited copy alone. -->\n"
