"""Reads the lines of a Claude Code transcript."""

import re

from memsea.capture.messages import Conversation, Message
from memsea.capture.visible import safe_string, texts_in, visible_text
from memsea.core.types import Json

NAME = "claude-code"

_HIDDEN_FLAGS = (
    "isMeta",
    "isSidechain",
    "isCompactSummary",
    "isVisibleInTranscriptOnly",
    "isApiErrorMessage",
)
_PLACEHOLDER = re.compile(r"\[Request interrupted by user[^\]]*\]|\(no content\)")


def read(line: Json, conversation: Conversation) -> Message | None:
    if line.keys() & {"sessionId", "leafUuid", "message"}:
        conversation.client = NAME
    conversation.session = safe_string(line.get("sessionId")) or conversation.session
    conversation.workspace = safe_string(line.get("cwd")) or conversation.workspace
    match line:
        case {"message": {"model": "<synthetic>"}}:  # the client's words in the model's place
            return None
        case {"type": "user" | "assistant" as role, "message": {"content": content}}:
            is_hidden = _is_hidden(line)
        case {"attachment": {"type": "queued_command", "prompt": content} as typed_meanwhile}:
            role = "user"
            is_prompt = typed_meanwhile.get("commandMode", "prompt") == "prompt"
            is_hidden = not is_prompt or _is_hidden(line) or _is_hidden(typed_meanwhile)
        case _:
            return None
    if is_hidden:
        return None
    texts = (text for text in texts_in(content) if not _PLACEHOLDER.fullmatch(text.strip()))
    shown, timestamp = visible_text("\n\n".join(texts)), line.get("timestamp")
    key = safe_string(line.get("uuid")) or f"{timestamp} {role} {shown.text}"
    return Message(key, role, shown, timestamp)


def _is_hidden(entry: Json) -> bool:
    match entry.get("origin"):
        case {"kind": kind} if kind != "human":  # a turn that a task or another agent began
            return True
    return any(entry.get(flag) for flag in _HIDDEN_FLAGS)
