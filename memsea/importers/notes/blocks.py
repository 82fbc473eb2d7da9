"""Parses a note's Markdown into a tree of blocks, without dropping any text."""

import re
from dataclasses import dataclass, field
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, blockquote
from markdown_it.token import Token

_CELL = re.compile(r"((?:\\.|`[^`]{1,200}`|[^|])*+)\|?")
_CONTAINERS = ("bullet_list", "ordered_list", "list_item", "blockquote")
_MAX_NESTING = 40


@dataclass(slots=True)
class Block:
    type: str
    """heading, paragraph, code, html, table, row, or a container such as list_item."""
    line: int
    text: str = ""
    marker: str = ""
    """A heading's hashes, a code block's opening fence or a list item's number."""
    cells: list[str] = field(default_factory=list)
    children: list["Block"] = field(default_factory=list)


def parse_blocks(text: str, *, plain: bool = False) -> list[Block]:
    """Return the top-level blocks. In `plain` text, indenting does not make code."""
    lines = text.split("\n")
    tokens = _parser(plain).parse(text)
    path = [Block("document", 0)]
    for at, token in enumerate(tokens):
        name = token.type.removesuffix("_open").removesuffix("_close")
        siblings, line = path[-1].children, token.map[0] if token.map else 0
        if token.nesting < 0:
            if name in _CONTAINERS:
                path.pop()
        elif name in _CONTAINERS:
            path.append(Block(name, line, marker=token.info and token.info + token.markup))
            siblings.append(path[-1])
        elif name == "table":
            siblings.append(Block("table", line))
        elif name == "th":
            siblings[-1].cells.append(tokens[at + 1].content)
        elif name == "tr" and line > siblings[-1].line:
            # From the source, since the parser drops cells that have no column.
            siblings[-1].children.append(Block("row", line, cells=_cells(lines[line])))
        elif name in ("heading", "paragraph"):
            hashes = "#" * int(token.tag[1]) if name == "heading" else ""
            siblings.append(Block(name, line, tokens[at + 1].content, hashes))
        elif name in ("fence", "code_block", "html_block"):
            siblings.append(_verbatim(token, line))
    return path[0].children


def _verbatim(token: Token, line: int) -> Block:
    text = token.content.rstrip("\n")
    if token.type == "html_block":
        return Block("html", line, text)
    return Block("code", line, text, (token.markup or "````") + token.info.strip())


def _cells(line: str) -> list[str]:
    return [cell.strip() for cell in _CELL.findall(line.lstrip("> \t").removeprefix("|"))]


@cache
def _parser(plain: bool) -> MarkdownIt:
    # Inline markup stays as it was typed, and link definitions stay as paragraphs.
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING + 4}).enable("table")
    parser.disable(["inline", "text_join", "reference", *(["code"] if plain else [])])
    ends = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.at("blockquote", _blockquote_rule, {"alt": ends})
    parser.block.ruler.before("table", "too_deep", _max_nesting_rule)
    return parser


def _blockquote_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Run the stock rule on the `>` lines only. Its own look-ahead can take quadratic time."""
    if not blockquote(state, start, end, True):
        return False
    stop = start + 1
    while (
        not silent
        and stop < end
        and state.sCount[stop] >= state.blkIndent
        and state.src.startswith(">", state.bMarks[stop] + state.tShift[stop])
    ):
        stop += 1
    return blockquote(state, start, stop, silent)


def _max_nesting_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keep a line verbatim, before the parser's own limit on nesting would drop it."""
    if state.level < _MAX_NESTING:
        return False
    token = state.push("html_block", "", 0)
    token.map = [start, start + 1]
    token.content = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
    state.line = start + 1
    return True
