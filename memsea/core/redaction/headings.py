"""Finds secrets whose label stands above them: in a title, a heading or a table's header."""

from collections.abc import Iterator

from memsea.core.redaction import patterns, strength
from memsea.core.redaction.labels import Label
from memsea.core.redaction.spans import Span, has_mask, regex
from memsea.core.redaction.strength import Strength, strength_of
from memsea.core.redaction.values import read_value

_MAX_LINE = 500  # characters
_MAX_LIST_ITEMS = 30

# A heading is words, not code, up to its label.
# Example: «## Ann's staging DB »
HEADING_START = r" {0,3}(?:#{1,6} |[-*] )?[*_`【]{0,2}(?![ \t])(?:[\w '/&.@()-]|[^\x00-\x7f]){0,60}"
# What may follow the label in a heading. In "Password policy" the label is not the subject.
# Example: « (office)**»
HEADING_END = (
    r"(?:(?: (?:for|of|on|to|at|für|del?|do|du|от|для)|,| [-–—]|[:：](?= ?\w))"
    r"""[^\n"=<()\[,]{1,50}?(?<!\.))??"""
    r"(?: (?:prod(?:uction)?|staging|dev|test|\d{1,4}))?"
    r"(?:(?: \(| ?（|\((?![ -~]))[^()（）\n]{1,40}[)）])?"
    r"[ \t\r*_#`:：】]{0,12}"
)
# A heading with one of these is a task or a question, so a name or word under it is the answer.
# Example: «How» to reset the admin
TASK_OR_QUESTION = (
    r"(?i)\b(?:a|an|about|and|change|confirm|do|fix|for|forgot(?:ten)?|generate|get|has|how|in|is"
    r"|no|not|of|on|or|reset|rotate|set|the(?<!^the)(?<!# the)|to|update|use|what|when|where|who"
    r"|with|without|bad|empty|expired|incorrect|invalid|lost|missing|weak|wrong)\b"
    r"|[a-z]{3}ing the|(?:hash|stor|chang|sett|rotat)ing"
    r"|忘记|重置|修改|找回|如何|怎[么样]|[谁哪免无]|查看|获取|生成"
)
# From the end of a heading to its first line of text, past an underline or a code fence.
# Example: «\n---\n\n```text\n»hunter2
HEADING_GAP = r"\s{1,40}+(?:[=-]{3,80}\s{1,40}+)?(?:(?:```|~~~)\w{0,12}\s{1,40}+)?"
# Example: «- It is »hunter2
LINE_PREFIX = (
    r"(?i)[ \t]{0,8}(?:[-*>] |\d{1,2}[.)] )?"
    r"(?:(?:(?:it|the value)(?: is|'s)(?: now)?|now|currently|(?:new|current|value):) "
    r"|(?:现在|目前|就)?是 ?"
    r"|(?P<name>[^:：\n/]{1,30})(?:: |： ?))?"
)
# In a list under "Passwords", the entries that hold something else.
# Example: «SSID»
OTHER_FIELD = (
    r"(?i)\b(?:user|login|account|e?mail|ssid|network|host|server|url|name|id|owner|ticket|see"
    r"|vault|path|ref|commit)|[账帐][号户]|用户|名称|地址"
)
# Example: «user,api key,role»
CSV_HEADER = r"""(?:"?[^\s,"=:.()][^,"=:.()]{0,24}"?(?:, ?(?!$)|\r?$)){2,}"""
# Example: «`,» then log in
VALUE_END = r"""[`"'”」*]{0,3}[ \t]{0,8}(?:$|[\r\n,;(（，。；#]|[.!](?!\w)|[-–—] )"""


def find_values_under_labels(text: str, labels: list[Label]) -> Iterator[Span]:
    """Find the values under each line that is a heading or a table's header."""
    if "\n" not in text:
        return
    read_to: dict[tuple[str, int], int] = {}  # by delimiter and column, so no cell is read twice
    for label in labels:
        end = text.find("\n", label.end, label.end + _MAX_LINE)
        start = text.rfind("\n", max(0, label.start - _MAX_LINE), label.start) + 1
        if end < 0 or label.kind in ("account", "word") or label.start - start > _MAX_LINE:
            continue
        if regex(HEADING_END).fullmatch(text[label.end : end].lower()):
            yield from _under_heading(text, label, start, end)
        for delimiter in "|\t,":
            column = text.count(delimiter, start, label.start)
            is_read = start < read_to.get((delimiter, column), 0)
            if not is_read and _is_header(text[start:end], delimiter, label.end - start):
                width = text.count(delimiter, start, end)
                for cell_start, cell in _cells_below(text, end, delimiter, column, width):
                    read_to[delimiter, column] = cell_start
                    yield from _in_cell(cell, cell_start, label)


def _under_heading(text: str, label: Label, start: int, end: int) -> Iterator[Span]:
    """Find the value on the first line under a heading, and those in a list that follows."""
    # An imported note's title is the path of its headings: "Home › Wifi password".
    before = text[start : label.start].rpartition(" › ")[2]
    gap = regex(HEADING_GAP).match(text, end)
    if not gap or not regex(HEADING_START).fullmatch(before):
        return
    is_marked = text.startswith(("#", "**"), start) or "--" in gap[0] or "==" in gap[0]
    stands_alone = bool(before) and (start == 0 or text[max(0, start - 3) : start].isspace())
    names_login = regex(patterns.USER_AND_PASSWORD_LABEL).search(before + label.name)
    is_topic = names_login or not regex(TASK_OR_QUESTION).search(before)
    form = "list" if not is_topic else "colon" if is_marked or stands_alone else "cell"
    position = gap.end()
    for _ in range(_MAX_LIST_ITEMS):
        line = text[position : position + _MAX_LINE].partition("\n")[0]
        if not line.strip() or line.startswith(("# ", "##", "```")):
            return
        yield from _in_line(text, label, form, position, position + len(line))
        if not is_topic or not (is_marked or stands_alone):
            return
        form, position = "list", position + len(line) + 1


def _in_line(text: str, label: Label, form: str, start: int, end: int) -> Iterator[Span]:
    """Find the value that a line consists of, and any complex password in it."""
    prefix = regex(LINE_PREFIX).match(text, start, end)
    assert prefix  # all of its parts are optional
    if name := prefix["name"]:
        if regex(OTHER_FIELD).search(name):
            return
        form = "list"
    for span in read_value(text, label, form, prefix.end()):
        if regex(VALUE_END).match(text, span.end) and _is_value(text, span, label):
            yield span
    if label.kind == "password" and not has_mask(text[start:end]):
        for value in regex(strength.COMPLEX_PASSWORD).finditer(text, start, end):
            if strength_of(value[0], literal=False) >= Strength.MIXED:
                yield Span(*value.span(), "password")


def _is_value(text: str, span: Span, label: Label) -> bool:
    """Rule out what `password: x` would mask, but a note under a heading may well say."""
    value = text[span.start : span.end]
    if len(value) < 4 or regex(strength.REFERENCE).fullmatch(value):
        return False
    actual = strength_of(value, literal=True)
    if actual is Strength.NAME and label.kind != "password":
        return "secret" in label.name and any(map(str.isdigit, value)) and label.is_qualified
    if actual <= Strength.NAME and not any(map(str.isdigit, value)):
        # A word is a password only if it is the whole line, and not a one-word sentence.
        rest = text[span.end : span.end + 8].partition("\n")[0]
        return label.kind == "password" and not rest.strip("`\"'”*\r ")
    return True


def _is_header(line: str, delimiter: str, label_end: int) -> bool:
    """Return whether a line is a table's header, with the label as the name of a column."""
    if delimiter not in line.strip():
        return False
    if delimiter == "," and not regex(CSV_HEADER).fullmatch(line):
        return False
    before, after = line[:label_end].rpartition(delimiter)[2], line[label_end:].split(delimiter)[0]
    return len(before.split()) <= 4 and bool(regex(HEADING_END).fullmatch(after.lower()))


def _cells_below(
    text: str, end: int, delimiter: str, column: int, delimiters: int
) -> Iterator[tuple[int, str]]:
    """Yield the start and text of a column's cells, while the rows are as wide as the header."""
    while text.startswith("\n", end):
        row = text[end + 1 : end + 1 + _MAX_LINE].partition("\n")[0]
        if row.count(delimiter) != delimiters:
            return
        *earlier, cell = row.split(delimiter)[: column + 1]
        yield end + 1 + sum(map(len, earlier)) + column, cell
        end += 1 + len(row)


def _in_cell(cell: str, start: int, label: Label) -> Iterator[Span]:
    """Find the value that a cell consists of."""
    for span in read_value(cell, label, "cell", len(cell) - len(cell.lstrip())):
        if not cell[span.end :].strip("`\"'* \r") and _is_value(cell, span, label):
            yield Span(start + span.start, start + span.end, span.kind)
