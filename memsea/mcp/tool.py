"""What a tool is, and what one call to it carries."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from memsea.core.errors import InvalidInput
from memsea.core.names import CARD_ID_PATTERN, CARD_ID_RULE, check_name
from memsea.core.types import Json
from memsea.mcp.arguments import record, text
from memsea.mcp.backend import Backend

BackendT = TypeVar("BackendT", bound=Backend, covariant=True)
# An edit only adds: the earlier version stays, and can be brought back.
Effect = Literal["reads", "adds", "erases"]

PROJECT = {"project": text("Omit for the current one.")}
HIT_PROJECT = {"project": text("The memory's own, as its hit shows. Omit for the current one.")}


@dataclass(frozen=True)
class Call(Generic[BackendT]):
    backend: BackendT
    project: str
    arguments: Json

    def chosen(self, *names: str) -> Json:
        return {name: self.arguments[name] for name in names if name in self.arguments}

    def locate(self, reference: str, field: str = "id") -> tuple[str, str]:
        """The project and id. A prompt block writes cards as `#id` or `#project/id`."""
        project, _, card_id = reference.strip().removeprefix("#").rpartition("/")
        if not re.fullmatch(CARD_ID_PATTERN, card_id := card_id.lower()):
            raise InvalidInput.of_field(field, CARD_ID_RULE)
        return check_name(project, field) if project else self.project, card_id


@dataclass(frozen=True, kw_only=True)
class Tool:
    handler: Callable[[Call], Json]
    title: str
    effect: Effect
    is_idempotent: bool = True
    description: str
    properties: Json = field(default_factory=dict)
    required: list[str] = field(default_factory=list)

    @property
    def schema(self) -> Json:
        return record(self.properties, self.required)
