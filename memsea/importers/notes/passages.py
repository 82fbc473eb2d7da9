"""Turns a note's blocks into passages, each with the words around it that it needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memsea.importers.notes.blocks import Block
from memsea.importers.notes.dates import is_only_date
from memsea.importers.notes.sentences import (
    SHORT,
    announces,
    cut,
    joined,
    split_sentences,
    unwrap,
    width,
)

# Characters of context that each passage may repeat, which keeps the output linear.
LONGEST_LEAD = 160
LONGEST_LEADS = 400
LONGEST_COLUMN_NAME = 60
LONGEST_VERBATIM = 30_000
BELOW_ALL_HEADINGS = 7

_UP_TO_LINE_END = re.compile(r".*\n|.*\s", re.DOTALL)
_TASK = re.compile(r"\[[ xX]\] +")
_LABEL = re.compile(r"\*\*[^*]{1,80}\*\*[:：]?|[^\d\s`\[(\"“][^:：.。,，`\[(\"“]{0,23}(?:: |：)")
_BOLD_LINE = re.compile(r"\*\*([^*.。!！]{1,80})\*\*[:：]?")
_LAYOUT_ONLY = re.compile(r"(?i)(?:\s*+</?(?:br|hr|p|div|details|center) ?/?>)++\s*")
_LISTS = ("bullet_list", "ordered_list")


class Lead(NamedTuple):
    """What introduces a passage: an item that it is nested in, or the sentence before its list."""

    text: str
    number: str = ""


Leads = tuple[Lead, ...]


@dataclass(frozen=True, slots=True)
class Passage:
    line: int
    text: str
    leads: Leads = ()
    number: str = ""
    """Its place in a numbered list, which changes when the list gains an item."""
    is_verbatim: bool = False

    def wording(self, *, numbered: bool = True) -> str:
        *leads, text = (
            f"{part.number} {part.text}" if part.number and numbered else part.text
            for part in (*self.leads, Lead(self.text, self.number))
        )
        opening = ""
        for lead in leads:
            opening = joined(opening, lead if _ends_clause(lead) else lead + _colon_for(lead))
        return f"{opening}\n\n{text}" if self.is_verbatim and opening else joined(opening, text)


@dataclass(frozen=True, slots=True)
class Heading:
    line: int
    level: int
    text: str


def read_passages(blocks: Sequence[Block]) -> Iterator[Passage | Heading]:
    return _walk(list(_with_informal_headings(blocks)), ())


def sentence_passages(line: int, text: str, leads: Leads = ()) -> list[Passage]:
    """A task's box, or a label such as "**Redis:**", goes with every sentence."""
    box = found[0] if (found := _TASK.match(text)) else ""
    sentences = split_sentences(text.removeprefix(box))
    label = _LABEL.match(sentences[0]) if sentences else None
    passages: list[Passage] = []
    for sentence in sentences:
        is_labelled = label and passages and not _LABEL.match(sentence)
        more = (Lead(label[0].strip()),) if label and is_labelled else ()
        passages.append(Passage(line, box + sentence, leads + more))
    return passages


def verbatim_passages(
    line: int, text: str, leads: Leads = (), fence: str = ""
) -> Iterator[Passage]:
    if len(fence) > LONGEST_LEAD:
        text, fence = f"{fence}\n{text}", ""
    closing = fence[: len(fence) - len(fence.lstrip(fence[:1]))]
    for part in cut(text, LONGEST_VERBATIM, _UP_TO_LINE_END):
        part = part.removesuffix("\n")
        if fence or part.strip():
            yield Passage(line, f"{fence}\n{part}\n{closing}" if fence else part, leads, "", True)


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _with_informal_headings(blocks: Sequence[Block]) -> Iterator[Block]:
    """A line that is only a date, or all bold, heads what follows it."""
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
                hashes = "#" * (BELOW_ALL_HEADINGS + (not is_day))
                yield Block("heading", block.line + at, bold[1] if bold else line, hashes)
                start = at + 1
        yield replace(block, line=block.line + start, text="\n".join(lines[start:]))


def _walk(
    blocks: Sequence[Block], leads: Leads, item: Block | None = None
) -> Iterator[Passage | Heading]:
    """`item` is the list item that the blocks make up, whose opening leads the rest of it."""
    introduction: Leads = ()
    for at, block in enumerate(blocks):
        inner, introduction = _fitted(introduction or leads), ()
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
                    leads = _as_leads(passages[0])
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


def _take_introduction(passages: list[Passage], block: Block) -> Leads:
    """The leads that a paragraph gives the next block. What only introduces is no card itself."""
    last = passages[-1]
    is_tight = len(passages) == 1 and block.line == last.line + 1
    is_label = is_tight and width(last.text) < 2 * SHORT and not _ends_clause(last.text)
    if block.type != "code" and not (
        (announces(last.text) and block.type in (*_LISTS, "table", "blockquote"))
        or (is_label and block.type in _LISTS)
    ):
        return ()
    leads = _as_leads(last)
    if leads[-1].text == last.text and _fitted(leads) == leads and _has_words(block):
        passages.pop()
    return leads


def _has_words(block: Block) -> bool:
    """Whether some passage is sure to come of the block, and so to carry its leads."""
    first = block.children[0] if block.children else None
    if block.type in (*_LISTS, "list_item", "blockquote"):
        return first is not None and _has_words(first)
    return block.type in ("code", "table") or (
        block.type == "paragraph" and bool(block.text.strip())
    )


def _as_leads(passage: Passage) -> Leads:
    text = passage.text[box.end() :] if (box := _TASK.match(passage.text)) else passage.text
    return (*passage.leads, Lead(shortened(text, LONGEST_LEAD), passage.number))


def _fitted(leads: Leads) -> Leads:
    while sum(len(lead.text) for lead in leads) > LONGEST_LEADS:
        leads = leads[1:]
    return leads


def _rows(table: Block, leads: Leads) -> Iterator[Passage]:
    names = [shortened(name, LONGEST_COLUMN_NAME) for name in table.cells]
    carried = {""}
    for row in table.children:
        cells = []
        for at, cell in enumerate(row.cells):
            name = names[at] if at < len(names) else ""
            if cell:
                cells.append(joined(name + _colon_for(name), cell) if name else cell)
                carried.add(name)
        for part in cut(" | ".join(cells), LONGEST_VERBATIM, _UP_TO_LINE_END):
            if part.strip():
                yield Passage(row.line, part, leads)
    if len(carried) == 1 or not carried.issuperset(table.cells):
        yield from verbatim_passages(table.line, " | ".join(table.cells), leads)


def _ends_clause(text: str) -> bool:
    return text.rstrip("*_").endswith(tuple(":：.。!！?？;；,，…"))


def _colon_for(text: str) -> str:
    return "：" if width(text.rstrip("*_")[-1:]) == 2 else ":"
