"""Mask secrets and `<private>` blocks in a text. docs/redaction.md says what counts as one."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memsea.core import secret_patterns as patterns
from memsea.core.secret_patterns import Look, Rule

SECRET_MASK = "[redacted]"
PRIVATE_MASK = "[private_omitted]"

_MAX_PASSES = 8
_JUDGED_LENGTH = 160  # a bare value is judged by its start, so a refusal costs bounded time
_LINK_FORMS = ("assign", "colon", "verb", "to", "call", "markup", "cell", "space", "loose")
_STATED_FORMS = ("assign", "colon", "verb")
_LINKS = (patterns.DIRECT_LINK, patterns.SUBJECT_LINK, patterns.LOOSE_LINK, patterns.NO_LINK)
_LABEL_TRIGGERS = patterns.LABEL_TRIGGERS.split()
_PASSWORD_LABELS = frozenset(patterns.PASSWORD_LABELS.split())
_VAGUE_LABELS = frozenset(patterns.VAGUE_LABELS.split())
_PLACEHOLDERS = frozenset(patterns.PLACEHOLDERS.split())
_EVERYDAY_WORDS = frozenset(patterns.EVERYDAY_WORDS.split()) | _PLACEHOLDERS


class Redacted(NamedTuple):
    text: str
    kinds: list[str]  # one per masked span, in order


class _Span(NamedTuple):
    start: int
    end: int
    kind: str


class _Label(NamedTuple):
    kind: str  # from surest to vaguest: password, secret_key, token, key
    name: str
    before: str  # the text just before it
    is_setting: bool  # written like DB_PASSWORD


def redact(text: str) -> Redacted:
    """Mask what must not be stored. Redacting the result changes and reports nothing."""
    masks: list[_Span] = []
    # A mask changes its neighbours' context, so repeat until nothing is left to find.
    for _ in range(_MAX_PASSES):
        lowered = text.replace("İ", "i").lower()  # İ alone grows when lowered, shifting offsets
        found = _private_blocks(text, lowered) or _secrets(text, lowered)
        if not found:
            return Redacted(text, [mask.kind for mask in masks])
        text, masks = _mask(text, masks + found)
    # Only a crafted chain gets here, and following it further would take quadratic time.
    return Redacted(SECRET_MASK, [masks[0].kind])


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


@cache
def _triggers_by_sign() -> list[tuple[str, list[tuple[str, Rule]]]]:
    """Triggers grouped by their last punctuation mark, so that one test skips a whole group."""
    groups: dict[str, list[tuple[str, Rule]]] = {}
    for rule in patterns.RULES:
        for word in rule.triggers.split():
            sign = next((character for character in word[::-1] if not character.isalnum()), "")
            groups.setdefault(sign, []).append((word, rule))
    return list(groups.items())


def _mask(text: str, spans: list[_Span]) -> tuple[str, list[_Span]]:
    """Replace the spans, overlapping ones as one, and say where the masks now stand."""
    pieces: list[str] = []
    masks: list[_Span] = []
    read = written = 0
    for start, end, kind in sorted(spans, key=lambda span: span.start):
        if start >= read:
            mask = PRIVATE_MASK if kind == "private_block" else SECRET_MASK
            pieces += text[read:start], mask
            written += start - read + len(mask)
            masks.append(_Span(written - len(mask), written, kind))
        read = max(read, end)
    return "".join(pieces) + text[read:], masks


def _private_blocks(text: str, lowered: str) -> list[_Span]:
    if "private" not in lowered:
        return []
    blocks: list[_Span] = []
    unclosed: list[re.Match[str]] = []
    for tag in _regex(patterns.PRIVATE_TAG).finditer(text):
        if not tag[1]:
            unclosed.append(tag)
        elif unclosed:
            blocks.append(_Span(unclosed.pop().start(), tag.end(), "private_block"))
    for tag in unclosed:
        is_mention = text.endswith("`", 0, tag.start()) and text.startswith("`", tag.end())
        if not is_mention:
            return [*blocks, _Span(tag.start(), len(text), "private_block")]
    return blocks


def _secrets(text: str, lowered: str) -> list[_Span]:
    """The most specific finder runs first: of spans that start together, it names the kind."""
    spans = list(_private_keys(text)) if "private key" in lowered else []
    triggered = {
        rule: None
        for sign, triggers in _triggers_by_sign()
        if sign in lowered
        for word, rule in triggers
        if word in lowered
    }
    for rule in sorted(triggered, key=patterns.RULES.index):
        for match in _regex(rule.pattern).finditer(text):
            group = match.lastindex or 0
            if rule.needs is Look.ANY or _look(match[group], literal=True) >= rule.needs:
                spans.append(_Span(*match.span(group), rule.kind))
    for word in _LABEL_TRIGGERS:
        if word in lowered:
            return [*spans, *_labelled_values(text, lowered)]
    return spans


def _private_keys(text: str) -> Iterator[_Span]:
    """Armoured keys, whole or cut at either end. A marker with no key material is a mention."""
    previous: re.Match[str] | None = None
    for marker in _regex(patterns.KEY_MARKER).finditer(text):
        if marker[1].upper() == "BEGIN":
            if body := _regex(patterns.KEY_BODY).match(text, marker.end()):
                yield _Span(marker.start(), body.end(), "private_key")
        else:
            gap = text[previous.end() if previous else 0 : marker.start()]
            if previous and previous[1].upper() == "BEGIN":
                if _regex(r"[A-Za-z0-9+/]{16}|\A(?:\r?\n|\\n)\w").search(gap):
                    yield _Span(previous.start(), marker.end(), "private_key")
            elif body := _regex(patterns.KEY_BODY_REVERSED).match(gap[::-1]):
                yield _Span(marker.start() - body.end(), marker.end(), "private_key")
        previous = marker


def _labelled_values(text: str, lowered: str) -> Iterator[_Span]:
    """Values introduced as a password, key or token."""
    covered = 0
    for word in _regex(patterns.LABEL).finditer(lowered):
        if word.start() < covered or not (label := _read_label(text, word)):
            continue
        for pattern in _LINKS:
            link = _regex(pattern).match(lowered, word.end())
            if link and (span := _value(text, label, link)):
                covered = span.end
                yield span
                break


def _read_label(text: str, word: re.Match[str]) -> _Label | None:
    before = text[max(0, word.start() - 40) : word.start()]
    written = text[word.start() : word.end()]
    qualifier = before.lower().rstrip("_-. ")[-16:]
    is_setting = written.isupper() and (before.endswith("_") or before[-1:].isupper())
    is_compound = before[-1:].isalpha() and before[-1].isascii()
    name = word[0]

    def qualified_by(pattern: str) -> bool:
        return bool(_regex(pattern).search(qualifier))

    if name in ("pass", "pw") and not qualified_by(patterns.PASS_QUALIFIER):
        if is_compound and not written.istitle():
            return None  # bypass, compass
        kind = "password" if is_setting or name == "pw" else "token"
    elif name in _PASSWORD_LABELS:
        kind = "password"
    elif name not in _VAGUE_LABELS or qualified_by(patterns.SECRET_QUALIFIER):
        kind = "secret_key"
    elif qualified_by(patterns.PUBLIC_QUALIFIER) or (is_compound and written.islower()):
        return None  # cache key, monkey
    elif name == "key":
        kind = "token" if is_setting else "key"
    else:
        kind = "secret_key" if is_setting and name == "token" else "token"
    return _Label(kind, name, before, is_setting)


def _value(text: str, label: _Label, link: re.Match[str]) -> _Span | None:
    """The span of the value that `link` leads to, if it is a secret."""
    form = _link_form(label, link)
    start = link.end()
    if _regex(patterns.CLOSING_QUOTE).match(text, start):
        return None
    user = _regex(patterns.USER_OF_PAIR).match(text, start)
    if user and _regex(patterns.NAMES_A_PAIR).search(label.before + label.name):
        start = user.end()
    if quoted := _regex(patterns.QUOTED_VALUE).match(text, start):
        start, end = quoted.span(quoted.lastindex or 0)
        literal = "`" not in quoted[0][:3]
    elif (
        label.kind == "password" and form in _STATED_FORMS and (end := _passphrase_end(text, start))
    ):
        return _Span(start, end, label.kind)
    else:
        start += text.startswith(("'", '"', "“", "`"), start)  # a quote that is never closed
        end = _bare_end(text, start, label, start + _JUDGED_LENGTH)
        literal = form == "setting"
    value = text[start:end]
    look = _look(value, literal=literal)
    if look is Look.ANY or look < _needed_look(label, form, value, text[end : end + 12], quoted):
        return None
    return _Span(start, end if quoted else _bare_end(text, start, label, len(text)), label.kind)


def _link_form(label: _Label, link: re.Match[str]) -> str:
    """The link's form, made surer or vaguer by the words before it."""
    groups = link.groupdict()
    form = next(name for name in _LINK_FORMS if groups.get(name) is not None)
    if link[0] == "=":
        return "setting" if label.is_setting else "argument"
    if form == "space" and _regex(patterns.FLAG).search(label.before):
        return "argument"
    if form == "to":
        return "verb" if _regex(patterns.CHANGE_VERB).search(label.before) else "space"
    if form == "call" and not _regex(patterns.SETTER).search(label.before):
        return "argument" if _regex(patterns.FLAG).search(label.before) else "list"
    if groups.get("next_line") or (groups.get("subject") and label.kind != "password"):
        return "cell" if form == "verb" else "space"  # either way, a plain word won't do
    return form


def _passphrase_end(text: str, start: int) -> int:
    """The end of four or more bare words that don't read as a sentence, or 0."""
    phrase = _regex(patterns.PASSPHRASE).match(text, start)
    return phrase.end() if phrase and not any(map(_is_everyday, phrase[0].split()[1:])) else 0


def _bare_end(text: str, start: int, label: _Label, limit: int) -> int:
    if _regex(patterns.QUERY_PARAMETER).search(label.before):
        pattern = patterns.BARE_VALUE_IN_QUERY
    elif _regex("[\"'`]").search(text, max(0, start - _JUDGED_LENGTH), start):
        pattern = patterns.BARE_VALUE_IN_QUOTES
    else:
        pattern = patterns.BARE_VALUE
    run = _regex(pattern).match(text, start, limit)
    if not run:
        return start
    value = run[0]
    if value.endswith("..."):  # an abbreviation, to be judged as one
        return run.end()
    unopened = "".join(pair[1] for pair in ("()", "[]", "{}", "<>") if pair[0] not in value)
    value = value.rstrip(".,;`'\"\\" + unopened)
    return start + len(value.removesuffix("**") if "**" in label.before else value)


def _needed_look(
    label: _Label, form: str, value: str, after: str, quoted: re.Match[str] | None
) -> Look:
    """What the value must look like, given how surely its context announces a secret."""
    has_digit = any(map(str.isdigit, value))
    if len(value) < 10 and _regex(patterns.DESCRIPTION_GOES_ON).match(after):
        return Look.NEVER
    if form in ("loose", "list"):
        if label.kind == "key" or not _regex(patterns.STRONG_PASSWORD).fullmatch(value):
            return Look.NEVER
        return Look.RANDOM if label.kind == "token" else Look.MIXED
    if label.kind == "key":
        is_identifier = _regex(patterns.RECORD_KEY).fullmatch(value)
        return Look.NEVER if is_identifier or form in ("space", "markup") else Look.RANDOM
    if form == "space" and not quoted and _regex(patterns.CODE_OR_ADDRESS).search(value):
        return Look.NEVER
    if form == "space" or label.kind == "token":
        if label.kind == "password":
            return Look.MIXED if len(value) >= 6 and (has_digit or "@" in value) else Look.RANDOM
        shortest = 6 if form != "space" else 8 if label.kind == "secret_key" else 16
        return Look.MIXED if has_digit and len(value) >= shortest else Look.RANDOM
    if quoted and form != "cell":
        is_message = " " in value and _regex(patterns.FORM_MESSAGE).search(value)
        return Look.NEVER if is_message and form != "setting" else Look.WORD
    if form == "setting":
        return Look.WORD
    if form == "cell" or _regex(patterns.NAME_OF_SECRET).fullmatch(value):
        return Look.MIXED
    if form == "argument":
        is_variable = "_" in value and after.startswith((",", ")"))
        is_prose = after.startswith((" a ", " an ", " the ", " is "))
        return Look.MIXED if is_variable or is_prose else Look.WORD
    if form == "verb":
        may_be_word = label.kind == "password" and "_" not in value
    else:
        may_be_word = label.kind == "password" or label.is_setting or len(value) >= 16
    return Look.WORD if may_be_word and _regex(patterns.CLAUSE_END).match(after) else Look.MIXED


def _look(value: str, *, literal: bool) -> Look:
    """`literal` says that the value can't be code or prose, because it is quoted for instance."""
    if not value or SECRET_MASK in value or PRIVATE_MASK in value:
        return Look.ANY
    value = value[:_JUDGED_LENGTH]
    jumps = len(_regex(patterns.JUMP).findall(value))
    if jumps >= 8 and _regex(patterns.BASE64).fullmatch(value):  # may start like a path
        return Look.RANDOM
    if value.lower() in _EVERYDAY_WORDS or _regex(patterns.STAND_IN).fullmatch(value):
        return Look.ANY
    if not literal and (_is_everyday(value) or _regex(patterns.EXPRESSION).fullmatch(value)):
        return Look.ANY
    if len(value) >= 16 and (jumps >= 5 or _regex(patterns.OPAQUE).fullmatch(value)):
        return Look.RANDOM
    return Look.WORD if _regex(patterns.WORDS).fullmatch(value) else Look.MIXED


def _is_everyday(value: str) -> bool:
    word = value.lower().strip("!?:*_()")
    if word.count("-") == 1 and word.replace("-", "").isalpha():  # case-sensitive, read-only
        return any(map(_is_everyday, word.split("-")))
    return word in _EVERYDAY_WORDS or bool(_regex(patterns.EVERYDAY_ENDING).fullmatch(word))
