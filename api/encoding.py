"""DRF's JSON parser, renderer and content negotiation."""

import json
from typing import IO, Any

import msgspec
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from memsea.core.errors import InvalidInput
from memsea.core.json_limit import check_value_count


def read_number(text: str) -> float:
    """Parses a JSON float. 5.0 becomes an integer, as in JavaScript and JSON Schema."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) <= 2**53 else number


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], *args: Any, **kwargs: Any) -> Any:
        check_value_count(body := stream.read(), "body")
        # This decoder lets lone surrogates through, so that their field can be named later.
        try:
            return json.loads(body.decode("utf-8-sig"), parse_float=read_number)
        except UnicodeDecodeError as error:
            cause = f"is not UTF-8 (byte {error.start})"
        except RecursionError:
            cause = "is nested too deeply"
        except ValueError as error:
            cause = f"is not valid JSON ({error})"
        raise InvalidInput.of_field("body", cause, code="invalid_json")


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        return msgspec.json.encode(data, enc_hook=str)


class AlwaysJson(DefaultContentNegotiation):
    """Chooses JSON whatever the headers say: `curl -d` calls everything a form."""

    def select_parser(self, request: Request, parsers: Any) -> BaseParser:
        return parsers[0]

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type
