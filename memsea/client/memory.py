"""What the CLI and the MCP tools do with a project. Secrets are masked before any request."""

from typing import Any

import msgspec

from memsea.client.http import Server, project_path
from memsea.core.cards import CardEdit, NewCard, enforce_secret_policy, mask_secrets, parse_card
from memsea.core.errors import Forbidden
from memsea.core.names import PERSONAL
from memsea.core.redaction import redact

Json = dict[str, Any]


class Memory:
    def __init__(self, server: Server, project: str):
        self.server = server
        self.project = project

    def add(self, fields: Json) -> Json:
        return self._write("POST", self._path("cards"), fields, NewCard)

    def edit(self, card_id: str, fields: Json) -> Json:
        return self._write("PATCH", self._path("cards", card_id), fields, CardEdit)

    def change_state(self, card_id: str, action: str) -> Json:
        return self.server.call("POST", self._path("cards", card_id, action), {})

    def forget(self, card_id: str, version: int) -> Json:
        query = {"expected_version": version}
        return self.server.call("DELETE", self._path("cards", card_id), query=query)

    def get(self, card_id: str) -> Json:
        return self.server.call("GET", self._path("cards", card_id))

    def revisions(self, card_id: str) -> Json:
        return self.server.call("GET", self._path("cards", card_id, "revisions"))

    def cards(self, filters: Json) -> Json:
        return self.server.call("GET", self._path("cards"), query=filters)

    def search(self, request: Json) -> Json:
        return self._recall("search", request)

    def context(self, request: Json) -> Json:
        return self._recall("context", request)

    def stats(self) -> Json:
        return self.server.call("GET", self._path("stats"))

    def _path(self, *parts: str) -> str:
        return project_path(self.project, *parts)

    def _recall(self, route: str, request: Json) -> Json:
        """Looks in `personal` too, unless the caller chose, or the token does not cover it."""
        for field in request.keys() & {"query", "prompt"}:
            request = request | {field: redact(request[field]).text}
        try:
            return self.server.call("POST", self._path(route), {"also": [PERSONAL]} | request)
        except Forbidden as refusal:
            if "also" in request or refusal.details.get("project") != PERSONAL:
                raise
        return self.server.call("POST", self._path(route), request)

    def _write(self, method: str, path: str, fields: Json, write_type: Any) -> Json:
        write, redactions = mask_secrets(parse_card(fields, write_type))
        if redactions:
            # The server will see only the masked text, so its policy is applied here.
            policy = self.server.call("GET", self._path("settings"))["secret_policy"]
            enforce_secret_policy(policy, redactions)
        reply = self.server.call(method, path, msgspec.to_builtins(write))
        return reply | {"redactions": msgspec.to_builtins(redactions) + reply["redactions"]}
