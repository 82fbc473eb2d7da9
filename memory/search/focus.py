"""Separates what a long prompt asks from the logs and code pasted into it."""

import re
from typing import NamedTuple

from memsea.core.terms import CJK_CHARACTERS

_SHORT_PROMPT = 240
_REQUEST_BUDGET = 900
_ERROR_BUDGET = 400
_PASTED_BUDGET = 1_200
_LONGEST_LINE = 300
_PROSE_SHARE = 0.7

_PROSE = re.compile(rf"(?<!\S)[A-Za-z][a-z']*[,.?!]?(?:\s|$)|[{CJK_CHARACTERS}，。？！、]{{2,}}")
_ERROR = re.compile(r"err|exception|fail|fatal|panic|denied|refused|cannot|错误|异常|失败|报错")
_DIGITS = re.compile(r"[0-9]+")


class Focus(NamedTuple):
    request: str
    errors: str
    pasted: str


def focus(prompt: str) -> Focus:
    """Split a prompt three ways, and bound each part so that a huge prompt costs little more."""
    if len(prompt) <= _SHORT_PROMPT:
        return Focus(prompt, "", "")
    request, errors, pasted = [], [], []
    for line, in_fence, at_edge in _distinct_lines(prompt):
        if not in_fence and _is_prose(line, at_edge):
            request.append(line)
        elif _ERROR.search(line.lower()):
            errors.append(line.strip()[:_LONGEST_LINE])
        else:
            pasted.append(line.strip())
    return Focus(
        _both_ends("\n".join(request), _REQUEST_BUDGET),
        _both_ends("\n".join(errors), _ERROR_BUDGET),
        _both_ends("\n".join(pasted), _PASTED_BUDGET),
    )


def _distinct_lines(prompt: str) -> list[tuple[str, bool, bool]]:
    """Each line, whether it is fenced, and whether it opens or closes the prompt.

    Lines that differ only in their numbers, as in most logs, are given once.
    """
    lines = prompt.strip().splitlines()
    shapes = _DIGITS.sub("0", prompt).strip().splitlines()
    found: dict[str, tuple[str, bool, bool]] = {}
    in_fence = False
    for number, (line, shape) in enumerate(zip(lines, shapes, strict=True)):
        if line.startswith("```"):
            in_fence = not in_fence
        elif line and shape not in found:
            is_first = number == 0 and lines[1:2] in ([""], ["```"])
            is_last = number == len(lines) - 1 and lines[-2:-1] in ([""], ["```"])
            found[shape] = line, in_fence, is_first or is_last
    return list(found.values())


def _is_prose(line: str, stands_apart: bool) -> bool:
    if line[0].isspace():
        return False
    if stands_apart and len(line) <= _LONGEST_LINE:
        return True
    sample = line[:_LONGEST_LINE]
    return sum(map(len, _PROSE.findall(sample))) >= _PROSE_SHARE * len(sample)


def _both_ends(text: str, budget: int) -> str:
    """People put the request before or after what they paste, and errors open or close a log."""
    return text if len(text) <= budget else f"{text[: budget // 2]}\n{text[-budget // 2 :]}"
