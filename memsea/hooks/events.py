"""Each client's spelling of hook events, and of the answer to them."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

START_EVENTS = {"sessionstart"}
PROMPT_EVENTS = {"userpromptsubmit", "beforeagent", "beforesubmitprompt"}
COMPACTION_EVENTS = {"precompact", "precompress"}
# These show people nothing from a hook, so the model is asked to pass a notice on.
WITHOUT_MESSAGES = {"cursor", "dsh"}


class Event(NamedTuple):
    name: str
    session: str
    directory: Path
    prompt: str
    source: str
    transcript: str

    @property
    def is_start(self) -> bool:
        return self.name.lower() in START_EVENTS

    @property
    def is_prompt(self) -> bool:
        return self.name.lower() in PROMPT_EVENTS

    @property
    def is_compaction(self) -> bool:
        return self.name.lower() in COMPACTION_EVENTS


def read_event(content: bytes) -> Event:
    fields = json.loads(content)

    def text(*names: str) -> str:
        value = next((fields[name] for name in names if isinstance(fields.get(name), str)), "")
        return re.sub("[\x00\ud800-\udfff]", " ", value)

    guess = "UserPromptSubmit" if "prompt" in fields else "SessionStart"
    roots = fields.get("workspace_roots") or [text("cwd")]
    return Event(
        name=text("hook_event_name", "hookEventName") or guess,
        session=text("conversation_id", "session_id", "sessionId")[:1000],
        directory=Path(roots[0]),
        prompt=text("prompt"),
        source=text("source"),
        transcript=text("transcript_path"),
    )


def answer(client: str, event: Event, block: str, notice: str) -> dict[str, Any]:
    output: dict[str, Any] = {}
    if notice and client in WITHOUT_MESSAGES:
        block = f"Tell the user: {notice}\n{block}".rstrip()
    elif notice:
        output["systemMessage"] = notice
    if client == "cursor":
        output |= {"continue": True} if event.is_prompt else {}
        output |= {"additional_context": block} if block else {}
    elif block:
        output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": block}
    return output
