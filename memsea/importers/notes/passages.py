"""Turns a note's blocks into passages, each with the surrounding words that it needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memsea.importers.notes.blocks import Block
from memsea.importers.notes.dates import is_only_date
from memsea.importers.notes.sentences import (
    SHORT_WIDTH,
    ends_with_colon,
    join_text,
    split_at_limit,
    split_sentences,
    unwrap,
    width,
)

# Characters of context that each passage may repeat, which keeps the output linear.
MAX_PREFIX_CHARS = 160
MAX_TOTAL_PREFIX_CHARS = 400
MAX_COLUMN_NAME_CHARS = 60
MAX_VERBATIM_CHARS = 30_000
INFORMAL_HEADING_LEVEL = 7

_UP_TO_LINE_END = re.compile(r".*\n|.*\s", re.DOTALL)
_TASK = re.compile(r"\[[ xX]\] +")
_LABEL = re.compile(r"\*\*[^*]{1,80}\*\*[:：]?|[^\d\s`\[(\"“][^:：.。,，`\[(\"“]{0,23}(?:: |：)")
_BOLD_LINE = re.compile(r"\*\*([^*.。!！]{1,80})\*\*[:：]?")
_LAYOUT_ONLY = re.compile(r"(?i)(?:\s*+</?(?:br|hr|p|div|details|center) ?/?>)++\s*")
_LISTS = ("bullet_list", "ordered_list")


class Prefix(NamedTuple):
    """Text that introduces a passage: its parent list item, or the sentence before its list."""

    text: str
    number: str = ""


Prefixes = tuple[Prefix, ...]


@dataclass(frozen=True, slots=True)
class Passage:
    line: int
    text: str
    prefixes: Prefixes = ()
    number: str = ""
    """Its place in a numbered list, which changes when the list gains an item."""
    is_verbatim: bool = False

    def full_text(self, *, numbered: bool = True) -> str:
        *prefixes, text = (
            f"{part.number} {part.text}" if part.number and numbered else part.text
            for part in (*self.prefixes, Prefix(self.text, self.number))
        )
        opening = ""
        for prefix in prefixes:
            ending = "" if _ends_clause(prefix) else _colon_for(prefix)
            opening = join_text(opening, prefix + ending)
        return f"{opening}\n\n{text}" if self.is_verbatim and opening else join_text(opening, text)


@dataclass(frozen=True, slots=True)
class Heading:
    line: int
    level: int
    text: str


def read_passages(blocks: Sequence[Block]) -> Iterator[Passage | Heading]:
    return _walk(list(_with_informal_headings(blocks)), ())


def sentence_passages(line: int, text: str, prefixes: Prefixes = ()) -> list[Passage]:
    """Make a passage of each sentence. A checkbox, or a label like "**Redis:**", goes with each."""
    box = found[0] if (found := _TASK.match(text)) else ""
    sentences = split_sentences(text.removeprefix(box))
    label = _LABEL.match(sentences[0]) if sentences else None
    passages: list[Passage] = []
    for sentence in sentences:
        is_labelled = label and passages and not _LABEL.match(sentence)
        more = (Prefix(label[0].strip()),) if label and is_labelled else ()
        passages.append(Passage(line, box + sentence, prefixes + more))
    return passages


def verbatim_passages(
    line: int, text: str, prefixes: Prefixes = (), fence: str = ""
) -> Iterator[Passage]:
    if len(fence) > MAX_PREFIX_CHARS:
        text, fence = f"{fence}\n{text}", ""
    closing = fence[: len(fence) - len(fence.lstrip(fence[:1]))]
    for part in split_at_limit(text, MAX_VERBATIM_CHARS, _UP_TO_LINE_END):
        part = part.removesuffix("\n")
        if fence or part.strip():
            fenced = f"{fence}\n{part}\n{closing}" if fence else part
            yield Passage(line, fenced, prefixes, is_verbatim=True)


def truncate(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _with_informal_headings(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yield the blocks, with a line that is only a date, or all bold, as a heading."""
    for block in blocks:
        if block.type != "paragraph":
            yield block
            continue
        lines, start = block.text.split("\n"), 0
        for at, line in enumerate(map(str.strip, lines)):
            bold = _BOLD_LINE.fullmatch(line) if at == 0 else None
            is_day = is_only_date(line)
            if bold or is_day:
                yield replace(block, line=block.line + start, text="\n".join(lines[start:at]))
                hashes = "#" * (INFORMAL_HEADING_LEVEL + (not is_day))
                yield Block("heading", block.line + at, bold[1] if bold else line, hashes)
                start = at + 1
        yield replace(block, line=block.line + start, text="\n".join(lines[start:]))


def _walk(
    blocks: Sequence[Block], prefixes: Prefixes, item: Block | None = None
) -> Iterator[Passage | Heading]:
    """Yield the passages and headings of some blocks.

    `item` is the list item that they make up, whose first sentence is a prefix of the rest.
    """
    introduction: Prefixes = ()
    for at, block in enumerate(blocks):
        inner, introduction = _within_limit(introduction or prefixes), ()
        if block.type == "paragraph":
            is_opening = item is not None and at == 0
            passages = [
                passage
                for text in unwrap(block.text, in_list=item is not None)
                for passage in sentence_passages(block.line, text, inner)
            ]
            if passages and item and is_opening:
                passages[0] = replace(passages[0], number=item.marker)
            if passages and at + 1 < len(blocks):
                if is_opening:
                    prefixes = _as_prefixes(passages[0])
                introduction = _take_introduction(passages, blocks[at + 1])
            yield from passages
        elif block.type == "heading":
            yield Heading(block.line, len(block.marker), " ".join(block.text.split()))
        elif block.type in ("code", "html"):
            if not _LAYOUT_ONLY.fullmatch(block.text) or block.type == "code":
                yield from verbatim_passages(block.line, block.text, inner, block.marker)
        elif block.type == "table":
            yield from _rows(block, inner)
        else:
            yield from _walk(block.children, inner, block if block.type == "list_item" else None)


def _take_introduction(passages: list[Passage], block: Block) -> Prefixes:
    """Return the prefixes that a paragraph gives the next block.

    A sentence that only introduces the block is removed from `passages`.
    """
    last = passages[-1]
    is_tight = len(passages) == 1 and block.line == last.line + 1
    is_label = is_tight and width(last.text) < 2 * SHORT_WIDTH and not _ends_clause(last.text)
    is_announced = ends_with_colon(last.text) and block.type in (*_LISTS, "table", "blockquote")
    if not (block.type == "code" or is_announced or (is_label and block.type in _LISTS)):
        return ()
    prefixes = _as_prefixes(last)
    if prefixes[-1].text == last.text and _within_limit(prefixes) == prefixes and _has_words(block):
        passages.pop()
    return prefixes


def _has_words(block: Block) -> bool:
    """Return whether the block is sure to give a passage, which will carry its prefixes."""
    first = block.children[0] if block.children else None
    if block.type in (*_LISTS, "list_item", "blockquote"):
        return first is not None and _has_words(first)
    has_text = block.type == "paragraph" and bool(block.text.strip())
    return has_text or block.type in ("code", "table")


def _as_prefixes(passage: Passage) -> Prefixes:
    text = passage.text[box.end() :] if (box := _TASK.match(passage.text)) else passage.text
    return (*passage.prefixes, Prefix(truncate(text, MAX_PREFIX_CHARS), passage.number))


def _within_limit(prefixes: Prefixes) -> Prefixes:
    while sum(len(prefix.text) for prefix in prefixes) > MAX_TOTAL_PREFIX_CHARS:
        prefixes = prefixes[1:]
    return prefixes


def _rows(table: Block, prefixes: Prefixes) -> Iterator[Passage]:
    names = [truncate(name, MAX_COLUMN_NAME_CHARS) for name in table.cells]
    carried = {""}
    for row in table.children:
        cells = []
        for at, cell in enumerate(row.cells):
            name = names[at] if at < len(names) else ""
            if cell:
                cells.append(join_text(name + _colon_for(name), cell) if name else cell)
                carried.add(name)
        for part in split_at_limit(" | ".join(cells), MAX_VERBATIM_CHARS, _UP_TO_LINE_END):
            if part.strip():
                yield Passage(row.line, part, prefixes)
    if len(carried) == 1 or not carried.issuperset(table.cells):
        yield from verbatim_passages(table.line, " | ".join(table.cells), prefixes)


def _ends_clause(text: str) -> bool:
    return text.rstrip("*_").endswith(tuple(":：.。!！?？;；,，…"))


def _colon_for(text: str) -> str:
    return "：" if width(text.rstrip("*_")[-1:]) == 2 else ":"
