"""The API reference, rendered from the OpenAPI schema."""

import functools
import json
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils import translation
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from drf_spectacular.generators import SchemaGenerator
from markdown_it import MarkdownIt

from console.pages import Place, namespace_page
from console.people.one_time_secrets import server_url

Json = dict[str, Any]

LIMITS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern")

_markdown = MarkdownIt("zero").enable(["backticks", "emphasis"])


@namespace_page
def page(request: HttpRequest, place: Place) -> HttpResponse:
    example = f'curl -H "Authorization: Bearer $MEMSEA_TOKEN" {server_url(request)}/api/v1/me/'
    return render(request, "console/people/reference.html", _outline() | {"example": example})


@namespace_page
def download(request: HttpRequest, place: Place) -> HttpResponse:
    return JsonResponse(_schema(), json_dumps_params={"indent": 2})


@functools.cache
def _schema() -> Json:
    # One copy serves everyone, so it must not take the language of the first to ask.
    with translation.override("en"):
        return SchemaGenerator().get_schema(public=True)


@functools.cache
def _outline() -> Json:
    schema = _schema()
    return {
        "version": schema["info"]["version"],
        "routes": [
            _route(method, path, operation)
            for path, operations in schema["paths"].items()
            for method, operation in operations.items()
        ],
        "shapes": [_shape(name, shape) for name, shape in schema["components"]["schemas"].items()],
    }


def _route(method: str, path: str, operation: Json) -> Json:
    return {
        "id": operation["operationId"],
        "method": method.upper(),
        "path": path,
        "description": _prose(operation),
        "parameters": [
            _field(each["name"], each["schema"] | each, each.get("required", False))
            for each in operation.get("parameters", ())
        ],
        "body": _content_type(operation.get("requestBody", {})),
        "replies": sorted(
            (status, _content_type(reply)) for status, reply in operation["responses"].items()
        ),
    }


def _shape(name: str, shape: Json) -> Json:
    fields = [
        _field(field, schema, field in shape.get("required", ()))
        for field, schema in shape.get("properties", {}).items()
    ]
    return {"name": name, "description": _prose(shape), "fields": fields}


def _field(name: str, schema: Json, is_required: bool) -> Json:
    choices = [schema, *schema.get("anyOf", ())]
    limits = [(key, each[key]) for each in choices for key in LIMITS if key in each]
    if schema.get("default") not in (None, "", []):
        limits.append(("default", json.dumps(schema["default"])))
    return {
        "name": name,
        "location": schema.get("in"),
        "is_required": is_required,
        "type": _type(schema),
        "description": _prose(schema),
        "limits": limits,
    }


def _content_type(message: Json) -> SafeString:
    return _either([each.get("schema", {}) for each in message.get("content", {}).values()])


def _type(schema: Json) -> SafeString:
    if reference := schema.get("$ref"):
        return format_html('<a href="#shape-{0}">{0}</a>', reference.rpartition("/")[2])
    if "anyOf" in schema:
        return _either(schema["anyOf"])
    if "enum" in schema:
        return format_html_join(" | ", "{}", ([json.dumps(value)] for value in schema["enum"]))
    if schema.get("type") == "array":
        return format_html("[{}]", _type(schema.get("items", {})))
    return format_html("{}", schema.get("type", "any"))


def _either(schemas: list[Json]) -> SafeString:
    return format_html_join(" | ", "{}", ([_type(schema)] for schema in schemas))


def _prose(described: Json) -> SafeString:
    return mark_safe(_markdown.renderInline(str(described.get("description", ""))))
