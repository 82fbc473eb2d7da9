"""What each parser must hold to for any text, with the pieces that its syntax is made of.

A coverage-guided fuzzer can call these too, with the pieces as its dictionary.
"""

import io
import json
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath

import msgspec

from memory.search.query.dates import find_periods
from memsea.capture.transcripts import Position, Transcript
from memsea.core.cards import NewCard, parse_card
from memsea.core.errors import InvalidInput
from memsea.core.formats.card_file import read_card_file, render_card_file
from memsea.core.formats.records import parse_line
from memsea.core.formats.timestamps import parse_timestamp
from memsea.core.judging.claims import read_claim
from memsea.core.judging.verdicts import judge
from memsea.core.parsing import in_utc, parse_iso_datetime
from memsea.core.redaction import redact
from memsea.importers.entries import Found, json_lines
from memsea.importers.notes import dates as diary
from memsea.importers.readers.contents import read_entries
from memsea.importers.readers.files import File, Listing
from tests.memsea.capture import lines
from tests.memsea.core.redaction.made_up import TOKENS

TOKEN = TOKENS[0][1]
NOW = datetime(2026, 3, 31, 23, 30, tzinfo=UTC).timestamp()


def header_is_refused_by_line_or_survives_rewriting(text):
    file = f"---\nid: a\n{text}\n---\nBody\n"
    try:
        read = read_card_file(file, "a.md")
    except InvalidInput as error:
        assert 1 <= error.details["line"] <= len(file.splitlines())
        return
    try:
        parse_card(read.fields, NewCard)
    except InvalidInput:
        return
    card = {"kind": "fact", "tags": [], "pinned": False, "occurred_at": "2026-05-04T09:30:00"}
    card |= {"title": "", "sources": [], "thread": "", "expires_at": None, "version": 1}
    card |= {name: value for name, value in read.fields.items() if value is not None}
    card["tags"] = list(dict.fromkeys(card["tags"]))
    again = read_card_file(render_card_file(card, read.foreign), "a.md")
    assert card | again.fields == card
    assert again.unknown == read.unknown


def note_gives_valid_cards_without_its_secret(text):
    content = f"{text}\n\n {TOKEN} \n".encode(errors="surrogatepass")
    for name in "a.md", "2026-03-04.txt":
        file = File(name, PurePosixPath(name), len(content), lambda: io.BytesIO(content))
        for entry in read_entries(Listing([file])):
            if isinstance(entry, Found):
                try:
                    assert TOKEN not in str(parse_line(entry.fields))
                except InvalidInput:
                    assert text.lstrip("\ufeff").lstrip().startswith("---"), "a plain note failed"


def transcript_gives_the_same_valid_cards_however_it_grew(text):
    content = f"{text}\n".encode(errors="surrogatepass")

    def cards(*stages):
        found, position = [], Position()
        for stage in stages:
            path.write_bytes(stage)
            transcript = Transcript(path, position)
            found += (entry for batch in transcript.batches() for entry in batch)
            position = msgspec.json.decode(msgspec.json.encode(transcript.position), type=Position)
        return [parse_line(entry.fields) for entry in found if isinstance(entry, Found)]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "chat.jsonl")
        whole_lines = content[: content.rfind(b"\n", 0, len(content) // 2) + 1]
        assert cards(content) == cards(whole_lines, content)


def query_names_only_real_periods(text):
    for zone in "UTC", "Pacific/Kiritimati", "America/Sao_Paulo":
        assert all(start < end for start, end in find_periods(text, now=NOW, time_zone=zone))


def header_time_is_refused_or_reads_back_the_same(text):
    try:
        written = parse_timestamp(text)
    except ValueError as error:
        assert "Write it like" in str(error)
        return
    assert parse_timestamp(written) == written
    with suppress(InvalidInput):
        assert in_utc(parse_iso_datetime(written, "ts"), UTC).year >= 1000


def diary_day_stands_where_it_is_said_to(text):
    if found := diary.last_date(text, 2026):
        day, start, end = found
        assert 0 <= start < end <= len(text)
        assert day.day in _numbers_in(text[start:end])
    opening_day, _ = diary.leading_date_and_time(text, is_dated=False)
    assert opening_day is None or 1900 <= opening_day.year < 2100


def _numbers_in(written):
    runs = (written[at : at + width] for at in range(len(written)) for width in (1, 2))
    return {int(run) for run in runs if run.isdecimal()}


def redaction_is_final_and_finds_a_token_after_anything(text):
    once = redact(f"{text} {TOKEN} ")
    assert TOKEN not in once.text
    assert redact(once.text) == (once.text, [])


def record_is_refused_or_survives_another_export(text):
    for entry in json_lines(text.encode(errors="surrogatepass").split(b"\n"), "a.jsonl"):
        if not isinstance(entry, Found):
            continue
        try:
            record = parse_line(entry.fields)
        except InvalidInput as error:
            assert error.message.encode()
            continue
        if "settings" not in entry.fields:
            assert parse_line(json.loads(msgspec.json.encode(record))) == record


def judge_sees_a_changed_number_and_no_conflict_in_a_repeat(text):
    first, second = (read_claim(part) for part in text.partition("|")[::2])
    assert 0 <= judge(first, second).score <= 1
    assert judge(first, first).relation != "conflict"
    old, new = (read_claim(f"The port is {port}. {text}") for port in (58431, 27169))
    assert judge(new, old).relation != "duplicate"


DATES = [
    *("2026", "1999", "0000", "9999", "0001", "03", "4", "31", "29", "13", "00", "999"),
    *"٣２-/.: TZ年月日号点分十二两几上周前",
    *("+14:00", "-23:59", "+99", "UTC", "pm", "May", "feb", "sept", "th", "下午", "最近", "in "),
    *("last ", "past ", " ago", " years", " days", "winter", "monday"),
    *("2026-03-04", "2026年3月", "09:30", "1700000000"),
]
HEADER = [
    *(f"\n{key}: " for key in ("title", "tags", "source", "ts", "date", "pinned", "type", "x")),
    *"\n\r []{,\"'\\|：",
    *("\n  - ", "\n# ", "\n ", "\\ud800", ">-", "&a", "*a", "---", "<private>"),
    *("true", "fact", "null", "word", "2026-03-04"),
]
NOTE = [
    *(f"\n{start}" for start in ("", "\n", "# ", "## ", "- ", "  - ", "1. ", "> ", "```")),
    *"\r|。\u2028\x0c\xa0",
    *("\n|a|b|\n|-|-|\n", "---\n", "title: ", "2026-03-04", "09:30 ", "<!--", "<private>"),
    *("[x]: ", "**", ". ", ": ", "word", "备份", "password: ", "long " * 60),
]
SECRETS = [
    *"=\"' \n@İ\\",
    *("password", "密码是", ": ", "://", "u:", "q7Zx!9", "Bearer "),
    *("<private>", "</private>", "[redacted]"),
]
STATEMENTS = [
    *"||不三`%\n²",
    *("We ", "use ", "not ", "no longer ", "Gradle ", "Bazel ", "port ", "is ", "to ", "from "),
    *("8080 ", "09:15 ", "v3.9 ", "instead of ", "周五", "可以", "发布", ". ", ": ", ", "),
]
RECORD = {"id": "a", "text": "x", "version": 3, "revisions": [{"text": "y"}], "tags": ["a"]}
RECORD |= {"state": "active", "occurred_at": "2026-05-04", "author": "codex", "format": 1}
TRANSCRIPT = [
    lines.said([lines.text("Hello")], cwd="kiln"),
    lines.meta(cwd="kiln"),
    lines.turn("t"),
]
TRANSCRIPT += [lines.old_event("Hello"), lines.new_event("Hello"), lines.new_event("Hi", "agent")]

OF_TEXT = {
    header_is_refused_by_line_or_survives_rewriting: HEADER,
    note_gives_valid_cards_without_its_secret: NOTE,
    query_names_only_real_periods: DATES,
    header_time_is_refused_or_reads_back_the_same: DATES,
    diary_day_stands_where_it_is_said_to: DATES,
    redaction_is_final_and_finds_a_token_after_anything: SECRETS,
    judge_sees_a_changed_number_and_no_conflict_in_a_repeat: STATEMENTS,
}
OF_JSON_LINES = {
    transcript_gives_the_same_valid_cards_however_it_grew: TRANSCRIPT,
    record_is_refused_or_survives_another_export: [RECORD, {"settings": {"min_score": 1}}],
}
