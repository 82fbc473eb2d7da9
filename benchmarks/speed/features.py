"""What users do over REST, MCP, MemBridge's protocol and the console."""

import json
import subprocess
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from urllib.parse import urlencode

from benchmarks.mcp_startup import HANDSHAKE, send
from benchmarks.servers import MEMSEA, MODEL_SECONDS, wait_for
from benchmarks.speed import calls
from benchmarks.speed.calls import require
from benchmarks.speed.measuring import timed
from benchmarks.speed.stores import PROJECT, run_command
from benchmarks.speed.visit import REQUESTS, Feature, Visit, once
from memsea.client.transport.api import project_path


def rest(visit: Visit) -> Iterator[Feature]:
    caller, corpus = visit.caller, visit.corpus

    def has(field: str, route: str) -> None:
        require((reply := visit.call(route))[field], reply)

    def edit(key: str) -> None:
        change = {"expected_version": 1, "title": "Checked"}
        reply = caller.send("PATCH", project_path(PROJECT, f"cards/{key}"), change)
        require(reply.body.get("version") == 2, reply)

    def forget(key: str) -> None:
        reply = caller.send("DELETE", project_path(PROJECT, f"cards/{key}") + "?expected_version=1")
        require(reply.status == 200, reply)

    def new_ids(count: int) -> list[str]:
        keys = [visit.call("cards", {"text": text})["id"] for text in corpus.new_texts(count)]
        caller.wait_until_embedded(PROJECT)
        return keys

    yield "First search once the model is ready", once(calls.search, caller, *corpus.queries(1))
    yield "Search", visit.each(partial(calls.search, caller), corpus.queries)
    yield "Context", lambda: calls.contexts(caller, visit.prompts(REQUESTS))
    yield "Read a card", visit.each(lambda key: has("text", f"cards/{key}"), visit.ids)
    yield "List", visit.again(partial(has, "results", "cards"))
    yield "A page of changes", visit.again(partial(has, "cursor", "changes"), 5)
    yield "Stats", visit.again(partial(has, "cards", "stats"), 5)
    yield "Write", visit.each(partial(calls.write, caller), corpus.new_texts)
    yield "Edit", visit.each(edit, visit.ids)
    yield "Forget", visit.each(forget, new_ids, 10)


def _tools(visit: Visit, call: Callable[..., str]) -> Iterator[Feature]:
    def remember(text: str) -> None:
        reply = json.loads(call("remember", project=PROJECT, body=text))
        require(reply["outcome"] == "created" and reply["syncStatus"] == "synced", reply)

    yield "Search", visit.each(partial(calls.search_by_tool, call), visit.corpus.queries)
    yield "Remember", visit.each(remember, visit.corpus.new_texts)


def mcp_over_http(visit: Visit) -> Iterator[Feature]:
    yield from _tools(visit, partial(calls.call_tool, visit.caller))


def mcp_over_stdio(visit: Visit) -> Iterator[Feature]:
    def reply_to(*messages: dict[str, Any]) -> dict[str, Any]:
        send(shim, *messages)
        assert shim.stdout
        return json.loads(shim.stdout.readline())

    def call(name: str, **arguments: Any) -> str:
        return calls.tool_text(reply_to(calls.tool_request(name, **arguments)))

    def list_tools() -> None:
        reply_to(HANDSHAKE[0])
        reply = reply_to(HANDSHAKE[1], {"id": 2, "method": "tools/list"})
        require(reply["result"]["tools"], reply)

    with subprocess.Popen(
        [MEMSEA, "mcp"],
        env=visit.client.environment,
        cwd=visit.client.home,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as shim:
        yield "Start to the tool list", once(list_tools)
        yield from _tools(visit, call)


def membridge(visit: Visit) -> Iterator[Feature]:
    def post(route: str, **body: Any) -> Any:
        reply = visit.caller.send("POST", f"/v1/{route}", body)
        require(reply.status == 200 and reply.body, reply)

    def phrases(count: int) -> list[str]:
        """Its search is for a substring."""
        texts = visit.corpus.texts(visit.size)[:: visit.size // count][:count]
        return [text[:30].strip() for text in texts]

    def put(text: str) -> None:
        memory = {"id": str(uuid.uuid4()), "project": PROJECT, "title": "Note", "body": text}
        memory |= {"kind": "discovery", "sources": ["benchmark"]}
        post("put", operationId=str(uuid.uuid4()), memory=memory, expectedVersion=0)

    yield "Search", visit.each(lambda q: post("search", project=PROJECT, query=q), phrases, 10)
    yield "Recent", visit.again(partial(post, "recent", project=PROJECT))
    yield "Put", visit.each(put, visit.corpus.new_texts)


def _browser(visit: Visit) -> Callable[[str], bytes]:
    opener = urllib.request.build_opener(
        urllib.request.HTTPCookieProcessor(), urllib.request.ProxyHandler({})
    )
    opener.open(run_command(visit.server, "login-link", "--user", "admin").strip())
    return lambda route: opener.open(f"{visit.server.url}/n/default/p/{PROJECT}/{route}").read()


def console(visit: Visit) -> Iterator[Feature]:
    get = _browser(visit)

    def page(route: str, holding: str = f"/p/{PROJECT}/cards/") -> None:
        require(holding.encode() in get(route), f"{route} lacks {holding}")

    def phrases(count: int) -> list[str]:
        return [f"?{urlencode({'q': prompt})}" for prompt in visit.prompts(count)]

    yield "List", visit.again(partial(page, ""))
    yield "List by tag and kind", visit.again(partial(page, "?tag=curl&kind=fact"))
    yield "Search", visit.each(page, phrases, 10)
    yield "One card", visit.each(lambda key: page(f"cards/{key}/", key), visit.ids, 10)
    yield "Activity", visit.again(partial(page, "activity/"), 5)
    yield "Activity's charts", visit.again(partial(page, "activity/charts/", "<svg"), 5)


def sea(visit: Visit) -> Iterator[Feature]:
    get = _browser(visit)

    def chart() -> None:
        json.loads(wait_for(lambda: get("sea/chart/"), MODEL_SECONDS))

    def redraw() -> list[float]:
        calls.write(visit.caller, *visit.corpus.new_texts(1))
        visit.caller.wait_until_embedded(PROJECT)
        return [timed(chart)]

    def search(prompt: str) -> None:
        require(json.loads(get(f"sea/matches/?{urlencode({'q': prompt})}"))["keys"], prompt)

    yield "The first map", once(chart)
    yield "The map after a write", redraw
    yield "The map again", visit.again(chart, 5)
    yield "Search", visit.each(search, visit.prompts, 10)
