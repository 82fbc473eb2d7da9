"""Reads the lines of a Codex transcript."""

import re
import zlib

from msgspec import Struct

from memsea.capture.messages import Conversation, Message
from memsea.capture.visible import storable, texts_in, visible
from memsea.core.names import derived_id
from memsea.core.types import Json

NAME = "codex"

_ROLES = {
    "user_message": "user",
    "UserMessage": "user",
    "agent_message": "assistant",
    "AgentMessage": "assistant",
}
_AGENTS_FILE = re.compile(r"\A# AGENTS\.md instructions.*?</INSTRUCTIONS>", re.DOTALL)
_EDITOR_CONTEXT = re.compile(
    r"\A\s*# (?:Context from my IDE setup|Files mentioned by the user|Selected text):"
    r".*?^## My request(?: for Codex)?:",
    re.DOTALL | re.MULTILINE,
)


class Trail(Struct, omit_defaults=True):
    """How messages get their keys.

    Older messages have no ids, and a fork copies them under new times. So a key is derived from
    the original conversation, the turn, and the turn's messages up to this one.
    """

    original: str = ""
    turn: str = ""
    key: str = ""
    latest: dict[str, tuple[str, int]] = {}  # by role: its last message's type and checksum
    is_subagent: bool = False


def read(line: Json, conversation: Conversation, trail: Trail) -> Message | None:
    conversation.client, payload = NAME, line["payload"]
    match line.get("type"), payload:
        case "session_meta", dict():
            _note_session(payload, conversation, trail)
        case "turn_context", {"cwd": str(workspace)}:
            conversation.workspace = storable(workspace)
        case "event_msg", {"type": "task_started" | "turn_started"}:
            _note_turn(payload, trail)
        case "event_msg", {"type": "item_completed", "item": {"type": str(kind)} as item}:
            return _message(line, kind, texts_in(item.get("content")), trail)
        case "event_msg", {"type": str(kind), "message": str(text)}:
            return _message(line, kind, [text], trail)
    return None


def _note_session(meta: Json, conversation: Conversation, trail: Trail) -> None:
    """In a fork, the first is its own, and those of its ancestors follow."""
    session = storable(meta.get("id"))
    if not conversation.session:
        conversation.session = session
        source = meta.get("source")
        trail.is_subagent = meta.get("thread_source") == "subagent" or (
            isinstance(source, dict) and "subagent" in source
        )
    conversation.workspace = storable(meta.get("cwd")) or conversation.workspace
    if not trail.key:
        trail.original = storable(meta.get("forked_from_id")) or session


def _note_turn(event: Json, trail: Trail) -> None:
    if (turn := storable(event.get("turn_id"))) and turn != trail.turn:
        trail.turn, trail.key, trail.latest = turn, derived_id(trail.original, turn), {}


def _message(line: Json, kind: str, texts: list[str], trail: Trail) -> Message | None:
    if kind not in _ROLES or trail.is_subagent:
        return None
    _note_turn(line["payload"], trail)
    role, text, timestamp = _ROLES[kind], "".join(texts), line.get("timestamp")
    if role == "user":
        text = _EDITOR_CONTEXT.sub("", _AGENTS_FILE.sub("", text))
    content = visible(text)
    checksum = zlib.crc32(content.text.encode())
    earlier_kind, earlier_checksum = trail.latest.pop(role, (kind, 0))
    if not content.text or (earlier_kind != kind and earlier_checksum == checksum):
        return None  # the same message in the other format
    trail.latest[role] = kind, checksum
    trail.key = derived_id(trail.key or trail.original or str(timestamp), role, content.text)
    return Message(trail.key, role, content, timestamp)
