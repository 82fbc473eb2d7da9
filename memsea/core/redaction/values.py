"""Finds the value after a label, and decides whether it is a secret.

The form of the separator between them says how surely a secret follows:

    setting   DB_PASSWORD=x        argument  password=x, --password x
    assign    password = x         colon     password: x
    verb      the password is x    call      setPassword("x")
    markup    <password>x</…>      cell      | password | x |
    space     password x           loose     the password we use is x
    list      "password", "x"      next      passwords: w, x
"""

import re
from collections.abc import Iterator

from memsea.core.redaction import commands, patterns, strength
from memsea.core.redaction.labels import Label
from memsea.core.redaction.spans import SECRET_MASK, Span, regex
from memsea.core.redaction.strength import MAX_RATED_LENGTH, Strength, is_common_word, strength_of

_NEARBY = 60  # characters
_STATED_FORMS = ("assign", "colon", "verb")
_SEPARATORS = (
    patterns.DIRECT_SEPARATOR,
    patterns.SUBJECT_SEPARATOR,
    patterns.LOOSE_SEPARATOR,
    patterns.NO_SEPARATOR,
)
_GROUPS = "assign colon verb translated to call markup cell space loose"


def find_labelled_values(text: str, lowered: str, labels: list[Label]) -> Iterator[Span]:
    """Find the secret after each label, and any more that the same label covers."""
    covered = 0
    for label in labels:
        spans = _first_value(text, lowered, label) if label.start >= covered else []
        while spans:
            yield from spans
            covered = spans[-1].end
            spans = _next_value(text, lowered, label, covered)


def find_unlabelled_passwords(text: str) -> list[Span]:
    """Find complex passwords, such as Ops@12345, anywhere in a sentence about logging in."""
    spans = []
    for value in regex(strength.COMPLEX_PASSWORD).finditer(text):
        start, end = value.span()
        before = regex(patterns.SENTENCE_END).split(text[max(0, start - _NEARBY) : start])[-1]
        after = regex(patterns.SENTENCE_END).split(text[end : end + _NEARBY])[0]
        is_about_login = regex(patterns.LOGIN_WORDS).search(f"{before} {after}".lower())
        if is_about_login and strength_of(value[0], literal=False) >= Strength.MIXED:
            spans.append(Span(start, end, "password"))
    return spans


def read_value(text: str, label: Label, form: str, start: int) -> list[Span]:
    """Return the secret at `start`, or the one after the user's name in "admin / x"."""
    if user := _user_name(text, label, form, start):
        is_sure = label.kind != "account" and form != "space"
        of_pair = label._replace(kind="password" if is_sure else "account")
        spans = _value(text, of_pair, form, user.end())
        if spans or SECRET_MASK in text[user.end() : user.end() + len(SECRET_MASK) + 1]:
            return spans
    return [] if label.kind == "account" else _value(text, label, form, start)


def _first_value(text: str, lowered: str, label: Label) -> list[Span]:
    for pattern in _SEPARATORS:
        if separator := regex(pattern).match(lowered, label.end):
            form = _separator_form(label, separator)
            if spans := read_value(text, label, form, separator.end()):
                return spans
    return []


def _user_name(text: str, label: Label, form: str, start: int) -> re.Match[str] | None:
    """Match the user's name, where the label announces both a user and a password."""
    is_account = label.kind == "account"
    written = label.before + label.name
    if not is_account and not regex(patterns.USER_AND_PASSWORD_LABEL).search(written):
        return None
    user = regex(patterns.USER_NAME).match(text, start)
    if not user or user["slash"]:
        return user
    name = user["name"]
    may_be_password = regex(strength.STRONG_PASSWORD).fullmatch(name) or name.isdigit()
    is_stated = form in _STATED_FORMS or not label.name.isascii()
    return user if is_stated and not may_be_password and not is_account else None


def _next_value(text: str, lowered: str, label: Label, position: int) -> list[Span]:
    if not (separator := regex(patterns.NEXT_VALUE_SEPARATOR).match(lowered, position)):
        return []
    form = "next" if separator["list"] or label.kind != "password" else "space"
    return _value(text, label, form, separator.end())


def _value(text: str, label: Label, form: str, start: int) -> list[Span]:
    """Return the value at `start` if it is a secret, or the secrets in it if it is a command."""
    if regex(patterns.CLOSING_QUOTE).match(text, start):
        return []
    is_password = label.kind == "password"
    is_prose = form in ("colon", "verb", "cell")
    if quoted := regex(patterns.QUOTED_VALUE).match(text, start):
        start, end = quoted.span(quoted.lastindex or 0)
        literal = "`" not in quoted[0][:3]
        if (is_prose or not literal) and commands.is_command(
            text[start:end], label, in_backticks=not literal
        ):
            return list(commands.find_secret_arguments(text, start, end, label.reported_kind))
    elif is_prose and regex(commands.PROGRAM_CALL).match(text, start):
        return []
    elif is_password and form in _STATED_FORMS and (end := _passphrase_end(text, label, start)):
        return [Span(start, end, label.kind)]
    else:
        start += text.startswith(("'", '"', "“", "`"), start)  # a quote that is never closed
        end = _unquoted_end(text, start, label, start + MAX_RATED_LENGTH)
        literal = form == "setting"
    value = text[start:end]
    stated = (
        is_password
        and form in ("assign", "colon", "argument")
        and bool(regex(patterns.CLAUSE_END).match(text, end))
        and not regex(patterns.FEATURE_NAME).search(label.before)
    )
    actual = strength_of(value, literal=literal, stated=stated)
    if actual is Strength.NAME:
        if not _accepts_names(label, form, value, quoted=literal):
            return []
        actual = Strength.MIXED if any(map(str.isdigit, value)) else Strength.WORD
    if actual is Strength.NONE or (label.is_translated and _is_translated_prose(value, actual)):
        return []
    if actual < _required_strength(label, form, value, text[end : end + 12], quoted):
        return []
    end = end if quoted else _unquoted_end(text, start, label, len(text))
    return [Span(start, end, label.reported_kind)]


def _is_translated_prose(value: str, actual: Strength) -> bool:
    """Return whether a value is likely a word of the label's own language."""
    if actual is not Strength.WORD and not value.isalpha():
        return False
    is_status = regex(strength.TRANSLATED_STATUS).fullmatch(value)
    return len(value) < 4 or not value.isascii() or bool(is_status)


def _accepts_names(label: Label, form: str, value: str, *, quoted: bool) -> bool:
    """Return whether a value such as dev-pass-2024 is a chosen secret here, not a thing's name."""
    if form in ("loose", "list", "next"):
        return False
    if label.kind == "password":
        return label.name != "passwords" or form == "colon"
    if label.is_setting or form in ("assign", "argument"):
        return True
    if label.kind != "secret_key" or regex(strength.RESOURCE_NAME).fullmatch(value):
        return False
    if label.name == "key" and label.before.lower().endswith("deploy "):
        return False  # an SSH key, which has a name
    return quoted or form == "colon" or (label.is_qualified and label.name in ("secret", "密钥"))


def _separator_form(label: Label, separator: re.Match[str]) -> str:
    """Return the separator's form, made surer or vaguer by the words before it."""
    groups = separator.groupdict()
    form = next(name for name in _GROUPS.split() if groups.get(name) is not None)
    if separator[0] == "=":
        return "setting" if label.is_setting else "argument"
    if form == "space" and regex(patterns.FLAG).search(label.before):
        return "argument"
    if form == "translated" or (form == "verb" and label.is_translated):
        return "cell"  # a plain word is most likely an adjective of that language
    if form == "to":
        return "verb" if regex(patterns.CHANGE_VERB).search(label.before) else "space"
    if form == "call" and not regex(patterns.SETTER).search(label.before):
        return "argument" if regex(patterns.FLAG).search(label.before) else "list"
    if groups.get("next_line") or (groups.get("subject") and label.kind != "password"):
        return "cell" if form == "verb" else "space"  # either way, a plain word won't do
    return form


def _passphrase_end(text: str, label: Label, start: int) -> int:
    """Return the end of four or more unquoted words that don't read as a sentence, or 0."""
    if label.is_translated or not (phrase := regex(patterns.PASSPHRASE).match(text, start)):
        return 0
    first, *rest = phrase[0].split()
    is_sentence = first in strength.INSTRUCTION_VERBS.split() or any(map(is_common_word, rest))
    return 0 if is_sentence else phrase.end()


def _unquoted_end(text: str, start: int, label: Label, limit: int) -> int:
    """Return where an unquoted value ends, without the punctuation that follows it."""
    if regex(patterns.QUERY_PARAMETER).search(label.before):
        pattern = patterns.UNQUOTED_VALUE_IN_QUERY
    elif regex("[\"'`]").search(text, max(0, start - MAX_RATED_LENGTH), start):
        pattern = patterns.UNQUOTED_VALUE_IN_QUOTES
    else:
        pattern = patterns.UNQUOTED_VALUE
    run = regex(pattern).match(text, start, limit)
    if not run:
        return start
    value = run[0]
    if value.endswith("..."):  # an abbreviation, to be judged as one
        return run.end()
    unopened = "".join(pair[1] for pair in ("()", "[]", "{}", "<>") if pair[0] not in value)
    value = value.rstrip(".,;`'\"\\" + unopened)
    return start + len(value.removesuffix("**") if "**" in label.before else value)


def _required_strength(
    label: Label, form: str, value: str, after: str, quoted: re.Match[str] | None
) -> Strength:
    """Return the strength that the value needs, given how surely its context announces one."""
    has_digit = any(map(str.isdigit, value))
    if len(value) < 10 and regex(patterns.DESCRIPTION_SUFFIX).match(after):
        return Strength.UNREACHABLE
    is_strong = regex(strength.STRONG_PASSWORD).fullmatch(value)
    if label.kind == "account":
        is_plausible = is_strong or regex(strength.WEAK_PASSWORD).fullmatch(value)
        return Strength.MIXED if is_plausible else Strength.UNREACHABLE
    if label.kind == "word" and is_strong and form not in ("loose", "list"):
        return Strength.MIXED
    if label.kind in ("key", "word"):
        is_identifier = regex(strength.RECORD_KEY).fullmatch(value)
        is_vague = form in ("space", "markup", "loose", "list")
        return Strength.UNREACHABLE if is_identifier or is_vague else Strength.RANDOM
    if form == "next" and label.kind != "password":
        is_code = regex(strength.CODE_OR_ADDRESS).search(value)
        return Strength.UNREACHABLE if is_code else Strength.RANDOM
    if form in ("loose", "list", "next"):
        if label.name == "passwords" and form == "loose":
            return Strength.UNREACHABLE
        if label.kind == "password" and regex(strength.WEAK_PASSWORD).fullmatch(value):
            return Strength.UNREACHABLE if value.isdigit() else Strength.MIXED
        if not is_strong:
            is_key = label.kind == "secret_key" and regex(strength.HEX_KEY).fullmatch(value)
            return Strength.RANDOM if is_key else Strength.UNREACHABLE
        return Strength.RANDOM if label.kind == "token" else Strength.MIXED
    if form == "space" and not quoted and regex(strength.CODE_OR_ADDRESS).search(value):
        return Strength.UNREACHABLE
    if form == "space" or label.kind == "token":
        if label.kind == "password":
            is_complex = len(value) >= 6 and (has_digit or "@" in value)
            return Strength.MIXED if is_complex else Strength.RANDOM
        shortest = 6 if form != "space" else 8 if label.kind == "secret_key" else 16
        return Strength.MIXED if has_digit and len(value) >= shortest else Strength.RANDOM
    if quoted and form != "cell":
        is_message = " " in value and regex(strength.FORM_MESSAGE).search(value)
        return Strength.UNREACHABLE if is_message and form != "setting" else Strength.WORD
    if form == "setting":
        return Strength.WORD
    if form == "cell" or regex(strength.SECRET_VARIABLE).fullmatch(value):
        return Strength.MIXED
    if form == "argument":
        is_variable = "_" in value and after.startswith((",", ")"))
        is_prose = after.startswith((" a ", " an ", " the ", " is "))
        return Strength.MIXED if is_variable or is_prose else Strength.WORD
    if form == "verb":
        may_be_word = label.kind == "password" and "_" not in value
    else:
        may_be_word = label.kind == "password" or label.is_setting or len(value) >= 16
    is_whole_word = may_be_word and regex(patterns.CLAUSE_END).match(after)
    return Strength.WORD if is_whole_word else Strength.MIXED
