"""Streams a project as one JSON Lines or zip file."""

import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from django.http import HttpRequest
from django.utils import timezone
from django.views.decorators.http import require_safe

from console.pages import ProjectContext, project_page
from memory.queries.export import active_cards, attachment, export_lines
from memsea.core.cards import Card
from memsea.core.formats.card_file import file_name
from memsea.core.formats.records import JSON_LINES
from memsea.folder.markdown import render

CHUNK_BYTES = 256 * 1024


@require_safe
@project_page
def json_lines(request: HttpRequest, ctx: ProjectContext) -> Any:
    return attachment(export_lines(ctx.grant), f"{ctx.project}.jsonl", JSON_LINES)


@require_safe
@project_page
def card_files(request: HttpRequest, ctx: ProjectContext) -> Any:
    chunks = _zipped(active_cards(ctx.grant), ctx.project, timezone.localtime().timetuple()[:6])
    return attachment(chunks, f"{ctx.project}.zip", "application/zip")


class _StreamBuffer:
    """A file that cannot seek, so zipfile never goes back to what has been sent."""

    def __init__(self) -> None:
        self.unsent = bytearray()

    def write(self, data: bytes) -> int:
        self.unsent += data
        return len(data)

    def flush(self) -> None:
        pass


def _zipped(cards: Iterable[Card], folder: str, made_at: Any) -> Iterator[bytes]:
    pipe: Any = _StreamBuffer()
    with zipfile.ZipFile(pipe, "w") as archive:
        for card in map(msgspec.to_builtins, cards):
            member = zipfile.ZipInfo(f"{folder}/cards/{file_name(card)}", made_at)
            archive.writestr(member, render(card), zipfile.ZIP_DEFLATED)
            if len(pipe.unsent) >= CHUNK_BYTES:
                yield bytes(pipe.unsent)
                pipe.unsent.clear()
    yield bytes(pipe.unsent)
