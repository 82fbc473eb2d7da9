"""Transcript lines in the clients' forms."""

import json
import uuid

TIME = "2026-05-04T09:30:00.250Z"


def said(content, role="user", *, session="s1", **fields):
    """A line of Claude Code's."""
    message = {"role": role, "content": content}
    names = {"uuid": str(uuid.uuid4()), "sessionId": session, "timestamp": TIME}
    return {"type": role, "message": message} | names | fields


def text(words):
    return {"type": "text", "text": words}


def codex(line_type, timestamp=TIME, **payload):
    return {"timestamp": timestamp, "type": line_type, "payload": payload}


def meta(session="c1", **payload):
    return codex("session_meta", id=session, **payload)


def turn(name):
    return codex("event_msg", type="task_started", turn_id=name)


def old_event(words, role="user"):
    return codex("event_msg", type=f"{role}_message", message=words)


def new_event(words, role="user"):
    content = [{"type": "text" if role == "user" else "Text", "text": words}]
    item = {"type": f"{role.capitalize()}Message", "id": str(uuid.uuid4()), "content": content}
    return codex("event_msg", type="item_completed", item=item)


def append(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        for line in lines:
            file.write(line if isinstance(line, bytes) else json.dumps(line).encode() + b"\n")
    return path
