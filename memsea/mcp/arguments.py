"""Describes the tools' arguments, and reads them as clients really send them."""

import json
from contextlib import suppress
from typing import Any

from memsea.core.errors import InvalidInput
from memsea.core.json_limit import check_value_count
from memsea.core.names import KINDS
from memsea.core.parsing import split_tags
from memsea.core.types import Json

_PYTHON_TYPES: Json = {
    "string": str,
    "integer": int,
    "boolean": bool,
    "array": list,
    "object": dict,
}
_COMMA_SEPARATED = {"tags", "ids"}
# Elsewhere null and "" mean "not given": some models fill in every argument.
_CLEARABLE: Json = {"title": [""], "expiresAt": ["", None]}


def text(description: str = "") -> Json:
    return _schema("string", description)


def flag(description: str = "") -> Json:
    return _schema("boolean", description)


def integer(description: str = "", **bounds: int) -> Json:
    return _schema("integer", description) | bounds


def array(items: Json, description: str = "") -> Json:
    return _schema("array", description) | {"items": items}


def record(properties: Json, required: list[str]) -> Json:
    needed = {"required": required} if required else {}
    return {"type": "object", "properties": properties} | needed


def _schema(json_type: str, description: str) -> Json:
    return {"type": json_type} | ({"description": description} if description else {})


KIND = text() | {"enum": list(KINDS)}


def read(given: Json, schema: Json, prefix: str = "") -> Json:
    """A misspelt argument is refused, since ignoring it would lose data."""
    properties, arguments = schema["properties"], {}
    for name, value in given.items():
        if name not in properties:
            cause = f"unknown argument; the arguments are {', '.join(properties) or 'none'}"
            raise InvalidInput.of_field(prefix + name[:80], cause)
        if value not in (None, ""):
            arguments[name] = _coerce(prefix + name, value, properties[name])
        elif value in _CLEARABLE.get(name, []):
            arguments[name] = None
    for name in schema.get("required", []):
        if name not in arguments:
            raise InvalidInput.of_field(prefix + name, "is required")
    return arguments


def _coerce(field: str, value: Any, schema: Json) -> Any:
    expected = _PYTHON_TYPES[schema["type"]]
    value = _as_declared(field, value, expected)
    if type(value) is not expected:
        keys = f" with {' and '.join(schema['required'])}" if expected is dict else ""
        raise InvalidInput.of_field(field, f"expected {schema['type']}{keys}")
    if expected is list:
        return [_coerce(f"{field}[{at}]", item, schema["items"]) for at, item in enumerate(value)]
    if expected is dict:
        return read(value, schema, f"{field}.")
    if "enum" in schema and value not in schema["enum"]:
        raise InvalidInput.of_field(field, f"use one of {', '.join(schema['enum'])}")
    if value < schema.get("minimum", value):
        raise InvalidInput.of_field(field, f"must be at least {schema['minimum']}")
    if value > schema.get("maximum", value):
        raise InvalidInput.of_field(field, f"must be at most {schema['maximum']}")
    return value


def _as_declared(field: str, value: Any, expected: type) -> Any:
    """Only the declared type decides, so text that looks like JSON stays text."""
    if expected is str:
        return str(value) if type(value) is int else value
    if isinstance(value, str):
        check_value_count(value.encode(errors="replace"), field)
        with suppress(ValueError, RecursionError):
            decoded = json.loads(value.lower() if expected is bool else value)
            if expected is not list or isinstance(decoded, list):
                value = decoded
    if expected is int and isinstance(value, float) and value.is_integer():
        return int(value)
    if expected is list and not isinstance(value, list):
        is_listing = isinstance(value, str) and field in _COMMA_SEPARATED
        return split_tags(value) if is_listing else [value]
    return value
