"""Reads the lines of a Codex transcript."""

import re
import zlib

from msgspec import Struct

from memsea.capture.messages import Conversation, Message
from memsea.capture.visible import safe_string, texts_in, visible_text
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


class KeyState(Struct, omit_defaults=True):
    """The state from which each message's key is derived. It is saved with the position.

    Older messages have no ids, and a fork copies them under new times. So a key is derived from
    the original conversation, the turn, and the turn's messages up to this one.
    """

    original: str = ""
    turn: str = ""
    key: str = ""
    latest: dict[str, tuple[str, int]] = {}  # by role: its last message's type and checksum
    is_subagent: bool = False


def read(line: Json, conversation: Conversation, state: KeyState) -> Message | None:
    conversation.client, payload = NAME, line["payload"]
    match line.get("type"), payload:
        case "session_meta", dict():
            _record_session(payload, conversation, state)
        case "turn_context", {"cwd": str(workspace)}:
            conversation.workspace = safe_string(workspace)
        case "event_msg", {"type": "task_started" | "turn_started"}:
            _record_turn(payload, state)
        case "event_msg", {"type": "item_completed", "item": {"type": str(kind)} as item}:
            return _message(line, kind, texts_in(item.get("content")), state)
        case "event_msg", {"type": str(kind), "message": str(text)}:
            return _message(line, kind, [text], state)
    return None


def _record_session(meta: Json, conversation: Conversation, state: KeyState) -> None:
    """Record a session's metadata. In a fork its own comes first, and then its ancestors'."""
    session = safe_string(meta.get("id"))
    if not conversation.session:
        conversation.session = session
        source = meta.get("source")
        has_parent = isinstance(source, dict) and "subagent" in source
        state.is_subagent = has_parent or meta.get("thread_source") == "subagent"
    conversation.workspace = safe_string(meta.get("cwd")) or conversation.workspace
    if not state.key:
        state.original = safe_string(meta.get("forked_from_id")) or session


def _record_turn(event: Json, state: KeyState) -> None:
    if (turn := safe_string(event.get("turn_id"))) and turn != state.turn:
        state.turn, state.key, state.latest = turn, derived_id(state.original, turn), {}


def _message(line: Json, kind: str, texts: list[str], state: KeyState) -> Message | None:
    if kind not in _ROLES or state.is_subagent:
        return None
    _record_turn(line["payload"], state)
    role, text, timestamp = _ROLES[kind], "".join(texts), line.get("timestamp")
    if role == "user":
        text = _EDITOR_CONTEXT.sub("", _AGENTS_FILE.sub("", text))
    content = visible_text(text)
    checksum = zlib.crc32(content.text.encode())
    earlier_kind, earlier_checksum = state.latest.pop(role, (kind, 0))
    if not content.text or (earlier_kind != kind and earlier_checksum == checksum):
        return None  # the same message in the other format
    state.latest[role] = kind, checksum
    state.key = derived_id(state.key or state.original or str(timestamp), role, content.text)
    return Message(state.key, role, content, timestamp)
