"""Loaded by Schemathesis: aims its requests at objects that exist, and judges refusals."""

import json
import os
import re
import uuid
import zlib

import schemathesis

from benchmarks.servers import Caller
from memsea.core.formats.records import JSON_LINES
from memsea.core.names import CARD_ID_PATTERN, NAME_PATTERN

PROJECT = "kiln"
# Why a request that fits the schema may still get 400.
BEYOND_A_SCHEMA = re.compile(
    "|".join(
        [
            "has a NUL character|Null characters are not allowed|has a lone surrogate",
            "looks like a secret|holds a secret|once its secrets are masked",
            "^text: is blank",
            "the year must be after 1000",
            "^cursor: ",
            "^time_zone: ",
        ]
    )
)


@schemathesis.serializer(JSON_LINES)
def as_lines(context, text):
    """The schema says only that it is text, so a card's line comes first."""
    return f"{json.dumps({'id': 'line', 'text': text}, default=repr)}\n{text}".encode()


@schemathesis.hook
def before_call(context, case, **options):
    path = case.path_parameters
    is_valid = re.fullmatch(NAME_PATTERN, str(path.get("project", "")))
    # A few go on to projects and cards that do not exist.
    if not is_valid or zlib.crc32(repr((path, case.query, case.body)).encode()) % 8 == 0:
        return
    path["project"] = PROJECT
    if "/cards/{id}" in case.path and re.fullmatch(CARD_ID_PATTERN, str(path["id"])):
        path["id"] = _new_card(case)
    elif type(path.get("id")) is int:
        path["id"] = 1


def _new_card(case):
    caller = Caller(case.operation.base_url, os.environ["MEMSEA_TOKEN"])
    card = caller.call(PROJECT, "cards", {"text": "Standup is at 09:15", "id": uuid.uuid4().hex})
    for fields in case.query, case.body:
        version = fields.get("expected_version") if isinstance(fields, dict) else None
        if type(version) is int and 0 <= version < 2**16:
            fields["expected_version"] = card["version"]
    return card["id"]


@schemathesis.check
def valid_data_is_accepted(context, response, case):
    if response.status_code == 400 and case.meta.generation.mode.is_positive:
        message = response.json()["error"]["message"]
        assert BEYOND_A_SCHEMA.search(message), f"The schema allows what is refused: {message}"
