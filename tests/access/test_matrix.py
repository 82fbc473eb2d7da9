"""Every route, tool and page, as everyone who should and should not get through."""

import io
import json
import re
import zipfile
from itertools import product
from urllib.parse import urlsplit

import pytest
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import URLResolver, get_resolver, resolve

from api.membridge.views import ROUTES as MEMBRIDGE_ROUTES
from api.urls import API_PATHS
from memory.models import Store
from memsea.client.memory import Memory
from memsea.mcp.toolbox import TOOL_SETS, Toolbox
from tests.access import world
from tests.access.probes import ADMIN, ANYONE, CHANGES, MCP, QUEUE_TOOLS, READ, SHOWS, WRITE
from tests.access.visitors import AGENTS, API, PAGES, PEOPLE, SIGN_IN
from tests.memsea.client.conftest import URL, home, network  # noqa: F401

TOOL_STATUSES = {"not_found": 404, "forbidden": 403, "read_only": 403}
CALLS = [probe for probe in MCP + QUEUE_TOOLS if "params" in probe.data]
VISITORS = AGENTS | PEOPLE


@pytest.fixture
def places(agent, settings):
    settings.MEMSEA_RATE_LIMIT = 0
    settings.MEMSEA_METRICS_TOKEN = "for the scraper alone"
    return {place["project"]: place for place in world.build(agent)}


def filled(template, names):
    if isinstance(template, dict):
        return {key: filled(value, names) for key, value in template.items()}
    if isinstance(template, list):
        return [filled(value, names) for value in template]
    if isinstance(template, bytes):
        return SimpleUploadedFile("notes.md", template)
    return template.format(**names) if isinstance(template, str) else template


def send(client, probe, names):
    """The status, and all that was said."""
    path, data = filled(probe.path, names), filled(probe.data, names)
    if path.startswith(API_PATHS):
        accept = {"Accept": "application/json, text/event-stream"}
        body = json.dumps(data or {})
        response = client.generic(probe.method, path, body, "application/json", headers=accept)
    else:
        response = client.post(path, data) if probe.method == "POST" else client.get(path)
    status, content = response.status_code, response.getvalue()
    if content.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    if probe in MCP and status == 200 and response.json()["result"].get("isError"):
        error = json.loads(response.json()["result"]["content"][0]["text"])["error"]
        status = TOOL_STATUSES.get(error["code"], error["code"])
    # The admin site's own sign-out sends a stranger there by way of its index.
    way_out = "/admin/$" if probe.path == "/admin/logout/" else "/sign-in/|/admin/login/"
    if status == 302 and probe.needs > ANYONE and re.match(way_out, response.url):
        status = SIGN_IN
    messages = getattr(response.wsgi_request, "_messages", ())
    return status, f"{content.decode()} {response.headers} {[each.message for each in messages]}"


def store_of(visitor, names):
    if not visitor.own_project:
        return None
    namespace, name = visitor.own_project
    stores = Store.objects.filter(project__namespace__name=namespace, project__name=name)
    return stores.exclude(pk=names["store_pk"]).get().pk


def faults(visitor, probe, status, shows, changed):
    if visitor.level < probe.needs:
        expected, effect = visitor.refusal or probe.refusal, ""
    elif visitor.own_project and probe.needs > ANYONE:
        expected, effect = probe.elsewhere or probe.status, ""
    else:
        expected, effect = probe.status, probe.effect
        # Whoever gets through may read, and so may see the marker anywhere.
        shows = shows and effect == SHOWS
    if status != expected:
        yield f"answers {status}, not {expected}"
    for what, happened in (SHOWS, shows), (CHANGES, bool(changed)):
        if happened != (effect == what):
            yield f"{what} {sorted(changed)[:2]}" if happened else f"never {what}"


@pytest.mark.parametrize("who", VISITORS)
def test_each_gets_what_their_access_allows_and_no_more(places, who):
    visitor = VISITORS[who]
    client, names = visitor.arrive(), places[visitor.target] | visitor.names
    own_store = store_of(visitor, names)
    before, cookies = world.contents(own_store), client.cookies.output(attrs=(), header="", sep=";")

    found = []
    for probe in visitor.probes:
        with transaction.atomic():
            status, said = send(client, probe, names)
            changed = before ^ world.contents(own_store)
            transaction.set_rollback(True)
        client.cookies = type(client.cookies)(cookies)
        found += (
            f"{probe.method} {probe.path} {probe.data or ''}: {fault}"
            for fault in faults(visitor, probe, status, world.MARKER in said.lower(), changed)
        )
    assert not found, "\n".join(found)


def test_no_other_method_gets_past_the_door(places, client):
    paths = {filled(probe.path, places["kiln"]) for probe in API + PAGES if probe.needs > ANYONE}
    for path, method in product(paths, ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]):
        response = client.generic(method, path)
        assert response.status_code in (302, 401, 405), (method, path)
        assert re.match("/sign-in/|/admin/", response.get("Location", "/admin/")), (method, path)


def test_following_a_link_changes_nothing(places):
    client, before = PEOPLE["an owner and superuser"].arrive(), world.contents()
    for probe in PAGES:
        if probe.method == "POST":
            client.get(filled(probe.path, places["kiln"]), filled(probe.data, places["kiln"]))
    assert world.contents() == before


@pytest.mark.parametrize("who", [name for name in AGENTS if "cookie" not in name])
def test_the_local_tools_get_no_further_than_their_token(places, network, monkeypatch, who):  # noqa: F811
    visitor = AGENTS[who]
    header = visitor.arrive().defaults.get("HTTP_AUTHORIZATION", "")
    if header:
        monkeypatch.setenv("MEMSEA_URL", URL)
        monkeypatch.setenv("MEMSEA_TOKEN", header.removeprefix("Bearer "))
    memory, names = Memory(via="test"), places[visitor.target] | visitor.names
    own_store, said = store_of(visitor, names), ""
    before = world.contents(own_store)
    for probe in CALLS:
        call, tools = filled(probe.data["params"], names), TOOL_SETS[probe.path.rpartition("=")[2]]
        toolbox = Toolbox(tools, lambda via: memory, lambda given: given or names["project"])
        said += str(toolbox.call(call["name"], call["arguments"]))
    level = ANYONE if visitor.own_project else visitor.level
    assert "its log says why" not in said
    assert (world.MARKER in said) == (level >= READ)
    assert (world.contents(own_store) != before) == (level >= WRITE)


def routes(patterns, prefix=""):
    for entry in patterns:
        route = prefix + str(entry.pattern).removeprefix("^" if prefix else "")
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, route)
        else:
            yield route, entry.callback


def test_the_matrix_knows_every_route_method_tool_and_action(places):
    probed = {
        (resolve(urlsplit(filled(probe.path, places["kiln"])).path).route, probe.method.lower())
        for probe in API + PAGES
    }
    unknown = []
    for route, view in routes(get_resolver().url_patterns):
        methods = {method for known, method in probed if known == route}
        handled = {
            name
            for name in ("get", "post", "put", "patch", "delete")
            if hasattr(getattr(view, "cls", None), name)
        }
        if not methods or handled - methods:
            unknown.append((route, handled - methods))
    assert unknown == []

    assert {f"/v1/{name}" for name in MEMBRIDGE_ROUTES} <= {probe.path for probe in API}
    assert {(probe.path.rpartition("=")[2], probe.data["params"]["name"]) for probe in CALLS} == {
        (tool_set, name) for tool_set, tools in TOOL_SETS.items() for name in tools
    }
    assert {(probe.path, (probe.data or {}).get("action")) for probe in ADMIN} >= {
        (f"/admin/{model._meta.app_label}/{model._meta.model_name}/", action)
        for model, options in admin.site._registry.items()
        for action in options.actions
    }
