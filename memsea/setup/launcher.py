"""Builds the command lines by which other programs start this installation of Memsea."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path, PureWindowsPath

from memsea.core.errors import InvalidInput
from memsea.home import home

_NEEDS_NO_QUOTES = re.compile(r"[\w:/.-]+")
_POWERSHELL_QUOTE = re.compile("['‘’‚‛]")


def own_program() -> str:
    """Return the path of the `memsea` program.

    Symlinks are not resolved: the one on PATH outlives the folder that an upgrade replaces.
    """
    started_as = shutil.which(sys.argv[0]) if _is_memsea(sys.argv[0]) else None
    program = started_as or shutil.which("memsea", path=sysconfig.get_path("scripts"))
    if not program:
        raise InvalidInput("The `memsea` program is not installed. Install it with pip or uv.")
    return os.path.normpath(Path(program).absolute())


def own_command(*arguments: str) -> list[str]:
    """Return a `memsea` command, with `--home` if needed: clients pass no environment on."""
    is_default = home() == default_home()
    return [own_program(), *arguments, *([] if is_default else ["--home", str(home())])]


def default_home() -> Path:
    return Path.home() / ".memsea"


def home_in(command: Sequence[str]) -> Path:
    """The home that a command made by `own_command` uses."""
    following = dict(pairwise(command))
    return Path(following["--home"]) if "--home" in following else default_home()


def shell_line(command: Sequence[str]) -> str:
    if sys.platform != "win32":
        return shlex.join(command)
    # Unquoted and with forward slashes, a line means the same to cmd, Git Bash and PowerShell.
    # No quoting suits all three, and PowerShell is the one that every client can use.
    words = [word.replace("\\", "/") for word in command]
    if all(map(_NEEDS_NO_QUOTES.fullmatch, words)):
        return " ".join(words)
    return " ".join(["&", *map(_quote_for_powershell, words)])


def needs_powershell(line: str) -> bool:
    return line.startswith("& ")


def is_own_hook(line: object, words: Sequence[str]) -> bool:
    """Whether a line runs `memsea WORDS` and nothing else, from any installation."""
    try:
        program, *arguments = shlex.split(str(line).removeprefix("& "))
    except ValueError:
        return False
    options = arguments[len(words) :]
    only_names_home = not options or (len(options) == 2 and options[0] == "--home")
    return _is_memsea(program) and arguments[: len(words)] == [*words] and only_names_home


def _is_memsea(program: str) -> bool:
    return PureWindowsPath(program).name.lower() in ("memsea", "memsea.exe")


def _quote_for_powershell(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", word) + "'"
