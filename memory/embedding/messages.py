"""Progress and failure messages from the process that prepares a model, worded for users."""

import os
import re

import msgspec

from memory.embedding.encoder import ModelUnavailable

# Libraries print to the same pipe, so each message starts its own line with this mark.
MARK = b"memsea-model:"
STANDARD_OUTPUT = 1
URL_CREDENTIALS = re.compile(r"(?<=://)\S*@|(?<![^\s'\"(])[^\s'\"(/:]+:[^\s/]\S*@")


class Progress(msgspec.Struct, tag=True):
    text: str


class Failure(msgspec.Struct, tag=True):
    text: str
    retryable: bool


def send(message: Progress | Failure) -> None:
    os.write(STANDARD_OUTPUT, b"\n" + MARK + msgspec.json.encode(message) + b"\n")


def parse(line: bytes) -> Progress | Failure | None:
    if not line.startswith(MARK):
        return None
    return msgspec.json.decode(line.removeprefix(MARK), type=Progress | Failure)


def hide_credentials(text: str) -> str:
    return URL_CREDENTIALS.sub("", text)


def summarise(error: BaseException) -> str:
    first_line = hide_credentials(str(error)).strip().partition("\n")[0]
    return first_line[:200].rstrip(".") or type(error).__name__


def file_error(error: OSError) -> ModelUnavailable:
    return ModelUnavailable(
        f"The model's files could not be read or written ({summarise(error)}). "
        "Check permissions and free disk space, then restart."
    )


def import_error(error: ImportError) -> ModelUnavailable:
    return ModelUnavailable(
        f"A library for search by meaning does not load ({summarise(error)}). "
        "Install Memsea again in a new environment."
    )
