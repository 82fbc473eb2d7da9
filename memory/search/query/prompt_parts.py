"""Separates what a long prompt asks from the logs and code pasted into it."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from memsea.core.text.terms import CJK_CHARACTERS

_SHORT_PROMPT = 240
_REQUEST_BUDGET = 900
_ERROR_BUDGET = 400
_PASTED_BUDGET = 1_200
_LONGEST_LINE = 300
_PROSE_SHARE = 0.6
_PROSE_SHARE_AT_EITHER_END = 0.4
_FENCE = "```"

_PROSE = re.compile(rf"(?<!\S)[A-Za-z][a-z']*[,.?!]?(?:\s|$)|[{CJK_CHARACTERS}，。？！、]{{2,}}")
_ERROR = re.compile(r"error|err[_!: ]|exception|fail|fatal|panic|denied|refused|错误|异常|失败")
# A trace's heading, and its frames in other people's code, say nothing about this project.
_BOILERPLATE = re.compile(r'^Traceback \(|^\s+(?:File "|at ).*(?:-packages|node_modules|node:)')
_DIGITS = re.compile(r"[0-9]+")


class PromptParts(NamedTuple):
    request: str
    errors: str
    pasted: str


def split_prompt(prompt: str) -> PromptParts:
    """Split a prompt three ways, and bound each part so that a huge prompt costs little more."""
    prompt = prompt.strip()
    if len(prompt) <= _SHORT_PROMPT or prompt.count("\n") < 2:
        return PromptParts(_both_ends(prompt, _REQUEST_BUDGET), "", "")
    request, errors, pasted = [], [], []
    for line, needed_share in _distinct_lines(prompt):
        if _BOILERPLATE.search(line):
            continue
        if not line[0].isspace() and _prose_share(line) >= needed_share:
            request.append(line)
        elif _ERROR.search(line.lower()):
            errors.append(_both_ends(line.strip(), _LONGEST_LINE))
        else:
            pasted.append(line.strip())
    return PromptParts(
        _both_ends("\n".join(request), _REQUEST_BUDGET),
        _both_ends("\n".join(errors), _ERROR_BUDGET),
        _both_ends("\n".join(pasted), _PASTED_BUDGET),
    )


def _distinct_lines(prompt: str) -> Iterable[tuple[str, float]]:
    """Each line, and how much of it must be plain words for it to be part of the request.

    Lines that differ only in their numbers, as in most logs, are given once.
    """
    lines = prompt.splitlines()
    shapes = _DIGITS.sub("0", prompt).splitlines()
    inner_neighbours = {0: lines[1], len(lines) - 1: lines[-2]}
    found: dict[str, tuple[str, float]] = {}
    in_fence = False
    for number, (line, shape) in enumerate(zip(lines, shapes, strict=True)):
        if line.startswith(_FENCE):
            in_fence = not in_fence
        elif line and shape not in found:
            needed_share = math.inf if in_fence else _PROSE_SHARE
            if (neighbour := inner_neighbours.get(number)) is not None:
                stands_apart = not neighbour or neighbour.startswith(_FENCE)
                needed_share = 0 if stands_apart else _PROSE_SHARE_AT_EITHER_END
            found[shape] = line, needed_share
    return found.values()


def _prose_share(line: str) -> float:
    sample = line[:_LONGEST_LINE]
    return sum(map(len, _PROSE.findall(sample))) / len(sample)


def _both_ends(text: str, budget: int) -> str:
    """People put the request before or after what they paste, and errors open or close a log."""
    return text if len(text) <= budget else f"{text[: budget // 2]}\n{text[-budget // 2 :]}"
