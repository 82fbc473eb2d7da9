"""Turns a file's bytes into text, alike for `import` and `folder`."""

from argparse import ArgumentTypeError
from contextlib import suppress

from memsea.core.errors import InvalidInput


def decode(content: bytes, name: str, encoding: str = "") -> str:
    """Decode as UTF-8, or failing that as `encoding`, which would garble a UTF-8 file."""
    line = 0
    for each in filter(None, ["utf-8", encoding]):
        try:
            # UTF-16 often passes for UTF-8 that has NULs.
            if (fault := (text := content.decode(each)).find("\0")) < 0:
                return text
            line = line or text.count("\n", 0, fault) + 1
        except UnicodeError as error:
            line = line or content.count(b"\n", 0, getattr(error, "start", 0)) + 1
    cause = (
        f"it is not UTF-8{encoding and f' or {encoding}'} text. Save it as UTF-8, or name its "
        "encoding with --encoding, such as gb18030 or utf-16"
    )
    raise InvalidInput(f"{name}:{line}: {cause}.", details={"line": line, "cause": cause})


def encoding_option(name: str) -> str:
    with suppress(LookupError, UnicodeError):
        "".encode(name or "utf-8")
        return name
    raise ArgumentTypeError(f"there is no text encoding {name!r}; try gb18030, cp1252 or utf-16")
