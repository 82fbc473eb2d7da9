"""Replies as text for people."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from memsea.client.types import AnyCard, Card, Hit, Revision, Written
from memsea.core.errors import MemseaError

LINE_CHARS = 300

_CONTROL = re.compile(r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_OUTCOMES = {
    "created": "Saved",
    "duplicate": "Already had",
    "forgotten": "Forgot",
    "unchanged": "Nothing to change for",
}


def inert(text: str) -> str:
    """Agents write the cards, and must not be able to drive the terminal."""
    return _CONTROL.sub(lambda control: repr(control[0])[1:-1], text)


def show(reply: Mapping[str, Any], text: str, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(reply, ensure_ascii=False, indent=2))
        return
    if text:
        print(inert(text))
    for note in _notes(reply):
        print(inert(note), file=sys.stderr)


@contextmanager
def showing_errors(*, as_json: bool) -> Iterator[None]:
    """A program that asked for JSON gets a failure as JSON too. `main` then tells it in words."""
    try:
        yield
    except MemseaError as error:
        show({"error": error.as_dict()}, "", as_json=as_json)
        raise


def show_write(card: Written, *, as_json: bool) -> None:
    """Exits with 1 if the server refused it."""
    name, status = f"{card['id']} in {card['project']}", card["sync_status"]
    if status in ("synced", "pending"):
        verb = _OUTCOMES.get(card["outcome"], card["outcome"].capitalize())
        text = f"{verb} {name} (version {card['version']})."
        if status == "pending":
            text += f" It is pending, queued locally. {card['error']['message']}"
        show(card, text, as_json=as_json)
        return
    show(card, "", as_json=as_json)
    sys.exit(
        f"memsea: {inert(card['error']['message'])}\n"
        f"The write to {name} is kept as {status}: see `memsea pending`."
    )


def age(seconds: float | None) -> str:
    if seconds is None:
        return "never pulled in full"
    units = [(86_400, "days"), (3600, "hours"), (60, "minutes")]
    size, unit = next((each for each in units if seconds >= 2 * each[0]), (1, "seconds"))
    return f"{seconds // size:.0f} {unit} old"


def _notes(reply: Mapping[str, Any]) -> Iterator[str]:
    origin = reply.get("origin")
    if origin and origin["server"] in ("unavailable", "not_checked"):
        staleness = age(origin["age_seconds"]) + (", stale" if origin["stale"] else "")
        yield f"From the local {origin['source']} ({staleness}). {origin['cause']}".strip()
    for redaction in reply.get("redactions", ()):
        yield f"Masked a secret in {redaction['field']} ({redaction['kind']})."
    if overflow := reply.get("pinned_overflow"):
        yield f"Pinned cards over the budget: {', '.join(card['id'] for card in overflow)}."
    if reply.get("next"):
        yield "There are more; use --limit or a filter."
    if reply.get("notice"):
        yield reply["notice"]


def card_lines(cards: list[Hit], project: str) -> str:
    return "\n".join(card_line(card, project) for card in cards) or f"No cards found in {project}."


def card_line(card: Hit, project: str) -> str:
    facts = [
        card["id"],
        f"{card['score']:.2f}" if "score" in card else "",
        "" if card["project"] == project else f"in {card['project']}",
        card["kind"],
        "pinned" if card["pinned"] else "",
        "" if card["state"] == "active" else card["state"],
        f"{_local(card['occurred_at']):%Y-%m-%d}",
        card["author"],
        *(f"#{tag}" for tag in card["tags"]),
        *(
            f"(disagrees with {other['id']} of {_local(other['occurred_at']):%Y-%m-%d})"
            for other in card.get("disagrees_with", ())
        ),
    ]
    lines = ["  ".join(filter(None, facts)), one_line(card)]
    lines += [f"{name}: {json.dumps(part)}" for name, part in card.get("explain", {}).items()]
    return "\n    ".join(lines)


def whole_card(card: AnyCard) -> str:
    given = {name: value for name, value in card.items() if value and name != "text"}
    return f"{fields(given)}\n\n{card.get('text', '')}"


def history(revisions: list[Revision]) -> str:
    return "\n".join(
        f"version {each['version']}  {each['action']}  {_local(each['updated_at']):%Y-%m-%d %H:%M}"
        f"  {each['changed_by']}\n    {one_line(each)}"
        for each in revisions
    )


def fields(values: Mapping[str, Any]) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, dict):
            value = [f"{name} {count}" for name, count in value.items()]
        return ", ".join(value) if isinstance(value, list) else str(value)

    values = {name: values[name] for name in values if name not in ("origin", "pending_ids")}
    width = max(map(len, values))
    return "\n".join(f"{name:{width}}  {text}" for name in values if (text := shown(values[name])))


def one_line(card: Card) -> str:
    text = " ".join(": ".join(filter(None, [card["title"], card["text"]])).split())
    return text if len(text) <= LINE_CHARS else text[: LINE_CHARS - 1] + "…"


def _local(moment: str) -> datetime:
    parsed = datetime.fromisoformat(moment)
    # Windows cannot convert times that are far from the present.
    return parsed.astimezone() if 1971 <= parsed.year <= 2999 else parsed
