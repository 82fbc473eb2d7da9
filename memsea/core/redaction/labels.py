"""Values introduced as a password, key or token."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memsea.core.redaction import looks, wording
from memsea.core.redaction.looks import JUDGED_LENGTH, Look, is_everyday, look_of
from memsea.core.redaction.spans import SECRET_MASK, Span, regex

_NEARBY = 60  # characters
_LINK_FORMS = ("assign", "colon", "verb", "to", "call", "markup", "cell", "space", "loose")
_STATED_FORMS = ("assign", "colon", "verb")
_LINKS = (wording.DIRECT_LINK, wording.SUBJECT_LINK, wording.LOOSE_LINK, wording.NO_LINK)
_LABEL_TRIGGERS = wording.LABEL_TRIGGERS.split()
_PASSWORD_LABELS = frozenset(wording.PASSWORD_LABELS.split())
_ACCOUNT_LABELS = frozenset(wording.ACCOUNT_LABELS.split())
_VAGUE_KINDS = {
    name: kind for kind, names in wording.VAGUE_LABELS.items() for name in names.split()
}
_REPORTED_AS = {"account": "password", "word": "token"}


class _Label(NamedTuple):
    kind: str  # from surest to vaguest: password, secret_key, token, account, word, key
    name: str
    before: str  # the text just before it
    is_setting: bool  # written like DB_PASSWORD


def labelled_values(text: str, lowered: str) -> list[Span]:
    for word in _LABEL_TRIGGERS:
        if word in lowered:
            return list(_labelled_values(text, lowered))
    return []


def evident_passwords(text: str) -> list[Span]:
    """Values that can hardly be anything else, wherever they stand in a sentence about access."""
    if not regex(looks.SYMBOL_IN_WORD).search(text):
        return []
    spans = []
    for value in regex(looks.EVIDENT_PASSWORD).finditer(text):
        start, end = value.span()
        before = regex(wording.SENTENCE_END).split(text[max(0, start - _NEARBY) : start])[-1]
        after = regex(wording.SENTENCE_END).split(text[end : end + _NEARBY])[0]
        is_about_access = regex(wording.ABOUT_ACCESS).search(f"{before} {after}".lower())
        if is_about_access and look_of(value[0], literal=False) >= Look.MIXED:
            spans.append(Span(start, end, "password"))
    return spans


def _labelled_values(text: str, lowered: str) -> Iterator[Span]:
    covered = 0
    for word in regex(wording.LABEL).finditer(lowered):
        if word.start() < covered or not (label := _read_label(text, word)):
            continue
        span = _first_value(text, lowered, label, word.end())
        while span:
            covered = span.end
            yield span
            span = _next_value(text, lowered, label, span.end)


def _read_label(text: str, word: re.Match[str]) -> _Label | None:
    before = text[max(0, word.start() - 40) : word.start()]
    written = text[word.start() : word.end()]
    qualifier = before.lower().rstrip("_-. ")[-16:]
    is_setting = written.isupper() and (before.endswith("_") or before[-1:].isupper())
    is_compound = before[-1:].isalpha() and before[-1].isascii()
    name = word[0]

    if name in ("pass", "pw") and not regex(wording.PASS_QUALIFIER).search(before.lower()):
        if is_compound and not written.istitle():
            return None  # bypass, compass
        kind = "password" if is_setting or name == "pw" else "word"
    elif name in _PASSWORD_LABELS:
        if written == "PWD" and before.endswith("OLD"):
            return None
        kind = "password"
    elif name in _ACCOUNT_LABELS:
        kind = "account"
    elif name == "secret" and regex(wording.RESOURCE_QUALIFIER).search(qualifier):
        return None
    elif name not in _VAGUE_KINDS or regex(wording.SECRET_QUALIFIER).search(qualifier):
        kind = "secret_key"
    elif regex(wording.PUBLIC_QUALIFIER).search(qualifier) or (is_compound and written.islower()):
        return None  # cache key, monkey
    elif is_setting:
        kind = "secret_key" if name == "token" else "token"
    else:
        kind = _VAGUE_KINDS[name]
    return _Label(kind, name, before, is_setting)


def _first_value(text: str, lowered: str, label: _Label, position: int) -> Span | None:
    for pattern in _LINKS:
        if not (link := regex(pattern).match(lowered, position)):
            continue
        form = _link_form(label, link)
        if user := _user_of_pair(text, label, form, link.end()):
            is_sure = label.kind != "account" and form != "space"
            of_pair = label._replace(kind="password" if is_sure else "account")
            span = _value(text, of_pair, form, user.end())
            if span or SECRET_MASK in text[user.end() : user.end() + len(SECRET_MASK) + 1]:
                return span
        if label.kind != "account" and (span := _value(text, label, form, link.end())):
            return span
    return None


def _user_of_pair(text: str, label: _Label, form: str, start: int) -> re.Match[str] | None:
    """The user's name, where the label announces both a user and a password."""
    is_account = label.kind == "account"
    if not is_account and not regex(wording.NAMES_A_PAIR).search(label.before + label.name):
        return None
    user = regex(wording.USER_OF_PAIR).match(text, start)
    if not user or user["slash"]:
        return user
    may_be_password = regex(looks.STRONG_PASSWORD).fullmatch(user["name"]) or user["name"].isdigit()
    is_stated = form in _STATED_FORMS or not label.name.isascii()
    return user if is_stated and not may_be_password and not is_account else None


def _next_value(text: str, lowered: str, label: _Label, position: int) -> Span | None:
    link = regex(wording.NEXT_VALUE_LINK).match(lowered, position)
    return (
        _value(
            text, label, "next" if link["list"] or label.kind != "password" else "space", link.end()
        )
        if link
        else None
    )


def _value(text: str, label: _Label, form: str, start: int) -> Span | None:
    """The span of the value at `start`, if it is a secret."""
    if regex(wording.CLOSING_QUOTE).match(text, start):
        return None
    is_password = label.kind == "password"
    if quoted := regex(wording.QUOTED_VALUE).match(text, start):
        start, end = quoted.span(quoted.lastindex or 0)
        literal = "`" not in quoted[0][:3]
    elif is_password and form in _STATED_FORMS and (end := _passphrase_end(text, start)):
        return Span(start, end, label.kind)
    else:
        start += text.startswith(("'", '"', "“", "`"), start)  # a quote that is never closed
        end = _bare_end(text, start, label, start + JUDGED_LENGTH)
        literal = form == "setting"
    value = text[start:end]
    stated = (
        is_password
        and form in ("assign", "colon", "argument")
        and bool(regex(wording.CLAUSE_END).match(text, end))
        and not regex(wording.FEATURE).search(label.before)
    )
    look = look_of(value, literal=literal, stated=stated)
    if look is Look.ANY:
        return None
    if look is Look.NAME:
        if not _takes_names(label, form, quoted=literal):
            return None
        look = Look.MIXED if any(map(str.isdigit, value)) else Look.WORD
    if look < _needed_look(label, form, value, text[end : end + 12], quoted):
        return None
    end = end if quoted else _bare_end(text, start, label, len(text))
    return Span(start, end, _REPORTED_AS.get(label.kind, label.kind))


def _takes_names(label: _Label, form: str, *, quoted: bool) -> bool:
    """People choose passwords and signing secrets like dev-pass-2024. Elsewhere that is a name."""
    if form in ("loose", "list", "next"):
        return False
    if label.kind == "password":
        return label.name != "passwords" or form == "colon"
    if label.is_setting or form in ("assign", "argument"):
        return True
    if label.kind != "secret_key":
        return False
    is_qualified = regex(wording.SECRET_QUALIFIER).search(label.before.lower().rstrip("_- "))
    return quoted or form == "colon" or (bool(is_qualified) and label.name in ("secret", "密钥"))


def _link_form(label: _Label, link: re.Match[str]) -> str:
    """The link's form, made surer or vaguer by the words before it."""
    groups = link.groupdict()
    form = next(name for name in _LINK_FORMS if groups.get(name) is not None)
    if link[0] == "=":
        return "setting" if label.is_setting else "argument"
    if form == "space" and regex(wording.FLAG).search(label.before):
        return "argument"
    if form == "to":
        return "verb" if regex(wording.CHANGE_VERB).search(label.before) else "space"
    if form == "call" and not regex(wording.SETTER).search(label.before):
        return "argument" if regex(wording.FLAG).search(label.before) else "list"
    if groups.get("next_line") or (groups.get("subject") and label.kind != "password"):
        return "cell" if form == "verb" else "space"  # either way, a plain word won't do
    return form


def _passphrase_end(text: str, start: int) -> int:
    """The end of four or more bare words that don't read as a sentence, or 0."""
    phrase = regex(wording.PASSPHRASE).match(text, start)
    return phrase.end() if phrase and not any(map(is_everyday, phrase[0].split()[1:])) else 0


def _bare_end(text: str, start: int, label: _Label, limit: int) -> int:
    if regex(wording.QUERY_PARAMETER).search(label.before):
        pattern = wording.BARE_VALUE_IN_QUERY
    elif regex("[\"'`]").search(text, max(0, start - JUDGED_LENGTH), start):
        pattern = wording.BARE_VALUE_IN_QUOTES
    else:
        pattern = wording.BARE_VALUE
    run = regex(pattern).match(text, start, limit)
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
    if len(value) < 10 and regex(wording.DESCRIPTION_GOES_ON).match(after):
        return Look.NEVER
    is_strong = regex(looks.STRONG_PASSWORD).fullmatch(value)
    if label.kind == "account":
        is_plausible = is_strong or regex(looks.WEAK_PASSWORD).fullmatch(value)
        return Look.MIXED if is_plausible else Look.NEVER
    if label.kind == "word" and is_strong and form not in ("loose", "list"):
        return Look.MIXED
    if label.kind in ("key", "word"):
        is_identifier = regex(looks.RECORD_KEY).fullmatch(value)
        is_vague = form in ("space", "markup", "loose", "list")
        return Look.NEVER if is_identifier or is_vague else Look.RANDOM
    if form == "next" and label.kind != "password":
        return Look.NEVER if regex(looks.CODE_OR_ADDRESS).search(value) else Look.RANDOM
    if form in ("loose", "list", "next"):
        if label.name == "passwords" and form == "loose":
            return Look.NEVER
        if label.kind == "password" and regex(looks.WEAK_PASSWORD).fullmatch(value):
            return Look.NEVER if value.isdigit() else Look.MIXED
        if not is_strong:
            is_key = label.kind == "secret_key" and regex(looks.HEX_KEY).fullmatch(value)
            return Look.RANDOM if is_key else Look.NEVER
        return Look.RANDOM if label.kind == "token" else Look.MIXED
    if form == "space" and not quoted and regex(looks.CODE_OR_ADDRESS).search(value):
        return Look.NEVER
    if form == "space" or label.kind == "token":
        if label.kind == "password":
            return Look.MIXED if len(value) >= 6 and (has_digit or "@" in value) else Look.RANDOM
        shortest = 6 if form != "space" else 8 if label.kind == "secret_key" else 16
        return Look.MIXED if has_digit and len(value) >= shortest else Look.RANDOM
    if quoted and form != "cell":
        is_message = " " in value and regex(looks.FORM_MESSAGE).search(value)
        return Look.NEVER if is_message and form != "setting" else Look.WORD
    if form == "setting":
        return Look.WORD
    if form == "cell" or regex(looks.NAME_OF_SECRET).fullmatch(value):
        return Look.MIXED
    if form == "argument":
        is_variable = "_" in value and after.startswith((",", ")"))
        is_prose = after.startswith((" a ", " an ", " the ", " is "))
        return Look.MIXED if is_variable or is_prose else Look.WORD
    if form == "verb":
        may_be_word = label.kind == "password" and "_" not in value
    else:
        may_be_word = label.kind == "password" or label.is_setting or len(value) >= 16
    return Look.WORD if may_be_word and regex(wording.CLAUSE_END).match(after) else Look.MIXED
