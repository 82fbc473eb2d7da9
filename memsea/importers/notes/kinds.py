"""Guesses a card's kind from the words of its sentence and its headings."""

import re
from collections.abc import Sequence
from functools import lru_cache

from memsea.core.names import Kind

# Kind: (English and Chinese in a sentence, the same in a heading). The first that matches wins.
_KEYWORDS: dict[Kind, tuple[str, str, str, str]] = {
    "bugfix": (
        r"^fixed|(?:i|we) fixed|fixed (?:by|it|the|an?)|the fix (?:is|was)|resolved by|hotfix",
        "修复了|已修复|修好|修掉|解决了|解决办法",
        r"(?:bug ?)?fix(?:es|ed)",
        "修复",
    ),
    "pitfall": (
        r"pitfall|gotcha|beware|careful|watch out|warning|caution|lessons?|mistake|failed|breaks"
        r"|fails (?:if|when|with|on|unless)|broke|crash(?:es|ed)|time[sd] out|hangs|deadlocks?"
        r"|(?:doesn['’]t|does not|didn['’]t|won['’]t) work",
        "坑|失败|报错|错误(?!码|信息|日志|处理)|教训|挂了|不通|超时(?!时间|设)|崩溃|小心|当心|死锁",
        r"pitfalls?|gotchas?|lessons?|known (?:issues|problems)|troubleshooting|caveats?|warnings?"
        r"|mistakes",
        "坑|失败|错误|教训|故障|注意事项|已知问题",
    ),
    "decision": (
        r"decided|decision|chose|agreed|settled on|opted|(?:went|going|go) with|we will use"
        r"|we['’]ll use|switched (?:to|from)|concluded",
        "决定|结论|判断|选择了|选用|改用|敲定|商定",
        r"decisions?|conclusions?|adrs?",
        "决定|决策|结论|选型",
    ),
    "preference": (
        r"prefer(?:s|red|ence)?|^(?:always|never|avoid|use|do not|don['’]t|please)|must|should"
        r"|(?:i|user) (?:likes?|wants?|hates?|dislikes?)",
        "偏好|喜欢|习惯|要求|不能|不要|必须|禁止|务必|一律|尽量|优先使用",
        r"preferences?|conventions?|style|rules|guidelines",
        "偏好|约定|规范|规则|要求|习惯|风格",
    ),
    "discovery": (
        r"turn(?:s|ed) out|found (?:that|out)|discovered|learn(?:ed|t) that|reali[sz]ed|^til",
        "发现|原来是",
        r"findings|discoveries|til|learnings",
        "发现",
    ),
    "summary": (r"tl;dr|in summary", "总结[:：]|总之", r"summary|recap|tl;dr", "总结|小结|摘要"),
}
# Where a clause starts: after a time, a task's box, a label or another sentence.
_START = r"(?:^|(?<=[\]:.;*\d] )|(?<=\*\*))"


def _patterns(column: int) -> dict[Kind, re.Pattern[str]]:
    return {
        kind: re.compile(
            rf"\b(?:{keywords[column].replace('^', _START)})\b|{keywords[column + 1]}", re.ASCII
        )
        for kind, keywords in _KEYWORDS.items()
    }


_IN_SENTENCE, _IN_HEADING = _patterns(0), _patterns(2)


def guess_kind(sentence: str, headings: Sequence[str]) -> Kind:
    """Return the kind that the nearest heading names, or else that the sentence suggests."""
    by_heading = next(filter(None, map(_heading_kind, reversed(headings))), None)
    return by_heading or _first_match(_IN_SENTENCE, sentence) or "fact"


@lru_cache(maxsize=16)
def _heading_kind(heading: str) -> Kind | None:
    return _first_match(_IN_HEADING, heading)


def _first_match(patterns: dict[Kind, re.Pattern[str]], text: str) -> Kind | None:
    lowered = text.lower()
    return next((kind for kind, pattern in patterns.items() if pattern.search(lowered)), None)
