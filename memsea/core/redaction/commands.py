"""Tells a command from a secret, where one follows a label: "Save API key: `shop auth set`"."""

from collections.abc import Iterator

from memsea.core.redaction import strength
from memsea.core.redaction.labels import Label
from memsea.core.redaction.spans import Span, regex
from memsea.core.redaction.strength import Strength, strength_of

_TOOL_NAME = r"(?:[a-z][a-z-]{1,20}(?:ctl|cli|keygen)|(?:ht|ch|smb|g|k|vnc|ldap)?passwd|pwgen)"
_PROGRAMS = (
    "aws|az|bash|bin/[a-z]+|bundle|bw|cargo|cat|curl|docker|doppler|echo|gcloud|gh|git|gopass|gpg"
    "|grep|helm|heroku|just|make|node|npm|npx|op|openssl|pass|php|pnpm|psql|python3?|rails|rake"
    "|sh|sops|ssh|sudo|terraform|uv|vault|yarn"
)
# A command that starts with a known program.
# Example: «gh a»uth token
PROGRAM_CALL = (
    rf"(?:{_TOOL_NAME}|{_PROGRAMS}) (?!(?:and|for|on|now|until)\b)[a-z./~-]|{_TOOL_NAME}$"
)
# Any other program, known by an option, a path or a usual subcommand.
# Example: «acme user» unlock ann
COMMAND_LINE = (
    r"(?:\$ )?[a-z./~][\w./~-]{0,60}(?: [^ \n]{1,60}){0,6}? (?:--?[a-zA-Z]|[|<>] |[\w.~-]{0,40}/\w"
    r"|(?:[a-z]{1,20}[:_-]){0,2}(?:add|auth|config|create|exec|gen(?:erate)?|get|login|new|passwd"
    r"|(?:change)?password|print|read|(?:re)?set|rotate|run|secrets?|show|tokens?|update|user)\b)"
)
# A task before the label. What follows is how to do it.
# Example: To «rotate the API »
TASK = (
    r"(?i)(?:\b(?:change|check|create|fetch|find|generate|get|print|read|recover|refresh|renew"
    r"|reset|revoke|rotate|save|set|show|store|update|view) (?:[\w'-]{1,20} ){0,3}"
    r"|(?:[修更]改|重置|保存|设置|查看|获取|生成|轮换|更新|刷新|找回)[^,.:，。：\n后的]{0,10})$"
)
# Example: auth set-key «q7Zx81mXv02L»
ARGUMENT = r"[\w!@#$%^&*+-]{8,}"


def is_command(value: str, label: Label, *, in_backticks: bool) -> bool:
    """Return whether the quoted text after a label is a command line."""
    if regex(PROGRAM_CALL).match(value):
        return True
    if not in_backticks:
        return False
    is_task = bool(regex(TASK).search(label.before))
    if " " not in value:  # a script named after its task: rotate-db-password
        words = value.replace("_", "-").split("-")
        return is_task and "".join(words).isalpha() and bool(regex(TASK).match(f"{words[0]} "))
    # Of all secrets only passwords hold spaces.
    if label.kind != "password" or regex(COMMAND_LINE).match(value):
        return True
    return is_task and (value.islower() or value.count(" ") > 1)


def find_secret_arguments(text: str, start: int, end: int, kind: str) -> Iterator[Span]:
    """Find the arguments of a command that look like a password or a generated key."""
    for argument in regex(ARGUMENT).finditer(text, start, end):
        actual = strength_of(argument[0], literal=False)
        is_strong = regex(strength.STRONG_PASSWORD).fullmatch(argument[0])
        is_generated = actual is Strength.RANDOM and not argument[0].isalpha()
        if is_generated or (actual is Strength.MIXED and is_strong):
            yield Span(*argument.span(), kind)
