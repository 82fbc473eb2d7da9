"""Every limit in the manual: met exactly, passed by one, and passed by far."""

import json
import re
import shutil
import sys
import uuid
from collections.abc import Callable
from typing import NamedTuple

import pytest

if sys.platform != "linux":
    pytest.skip("only Linux caps another process's memory", allow_module_level=True)

from tests.membridge import draft, put_request
from tests.memsea.capture.lines import said
from tests.system.capped import MB, Capped, P, zip_listing
from tests.system.conftest import deployment_in

GB = 1024 * MB  # more than the server may use, and twice what a command may
LINE = b'{"id": "line", "text": "A line"}'
CHAT = json.dumps(said("Hello")).encode()
PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
MCP_HEADERS = ["Content-Type: application/json", "Accept: application/json, text/event-stream"]


class Limit(NamedTuple):
    most: int
    far: int
    attempt: Callable[[Capped, int], str | None]
    refusal: str  # a pattern


def words(length):
    return (f"{uuid.uuid4().hex[:8]} " * length)[: length - 1] + "x"


def names(count):
    return [f"n{number}" for number in range(count)]


def field(route, name, most, make=int, far=100_000, *, method="POST", **others):
    def attempt(capped, size):
        fresh = {"text": words(30)} if route == "cards/" else {}
        return capped.request(P + route, fresh | others | {name: make(size)}, method)

    return Limit(most, far, attempt, rf"{name}.*\b{most}\b")


def setting(name, most):
    return field("settings/", name, most, far=10**30, method="PATCH")


def parameter(route, name, most):
    def attempt(capped, size):
        return capped.request(f"{P}{route}?{name}={size}")

    return Limit(most, 10**30, attempt, rf"{name}.*\b{most}\b")


def argument(tool, name, most, make=int, **others):
    def attempt(capped, size):
        return capped.tool(tool, **others, **{name: make(size)})

    return Limit(most, 100_000, attempt, rf"{name}.*\b{most}\b")


def body(path, start, most, refusal, **options):
    return Limit(most, GB, lambda capped, size: capped.body(path, start, size, **options), refusal)


def imported(name, content, most, far, refusal):
    def attempt(capped, size):
        return capped.command("import", "--dry-run", capped.file(name, *content(size)))

    return Limit(most, far, attempt, refusal)


def in_folder(content, most, far, refusal):
    def attempt(capped, size):
        folder = capped.file("cards/a.md", *content(size)).parents[1]
        try:
            return capped.command("folder", folder, "--project", folder.name)
        finally:
            capped.command("folder", folder, "--unlink")

    return Limit(most, far, attempt, refusal)


def header(keys):
    return ["\n".join(["---", "id: a", *map("{}: 1".format, names(keys - 1)), "---", "A"]).encode()]


def piped(capped, size):
    with capped.file("input", b"x" * min(size, MB), size).open("rb") as file:
        return capped.command("add", "-", input=None, stdin=file)


def in_workspace(capped, size):
    path = capped.file(".memsea.toml", b'project = "kiln"', size)
    return capped.command("stats", cwd=path.parent, variables={"MEMSEA_PROJECT": ""})


def over_mcp(capped, size):
    return capped.body("/mcp", PING, size, headers=[capped.authorization, *MCP_HEADERS])


def values(capped, count):
    """A card's `score` is ignored. The body's other values number five."""
    return capped.request(P + "cards/", {"text": "x", "score": [0] * (count - 5)})


def put(capped, size):
    return capped.request("/v1/put", put_request(draft(body=words(size))))


LIMITS = {
    "text": field("cards/", "text", 32_000, words, 8_000_000),
    "title": field("cards/", "title", 240, words),
    "thread": field("cards/", "thread", 1000, words),
    "tags": field("cards/", "tags", 32, names),
    "tags in one string": field("cards/", "tags", 32, lambda size: ",".join(names(size))),
    "a tag": field("cards/", "tags", 200, lambda size: [words(size)]),
    "sources": field("cards/", "sources", 20, names),
    "a source": field("cards/", "sources", 1000, lambda size: [words(size)]),
    "id": field("cards/", "id", 64, lambda size: "a" * size),
    "a name": field("search/", "also", 80, lambda size: ["a" * size], query="x"),
    "bulk": field("bulk/", "cards", 1000, lambda size: [{"text": each} for each in names(size)]),
    "query": field("search/", "query", 1_000_000, lambda size: "x" * size, 8_000_000),
    "hits": field("search/", "limit", 100, query="x"),
    "also": field("search/", "also", 20, names, query="x"),
    "session": field("context/", "session", 1000, words),
    "a block": setting("relevant_chars", 100_000),
    "a block's cards": setting("relevant_cards", 50),
    "a list": parameter("cards/", "limit", 200),
    "a timeline": parameter("cards/anchor/timeline/", "depth", 50),
    "changes": parameter("changes/", "limit", 1000),
    "an idempotency key": Limit(
        255,
        60_000,
        lambda capped, n: capped.request(
            P + "cards/", {"text": "x"}, **{"Idempotency-Key": "k" * n}
        ),
        "idempotency_key.*255",
    ),
    "headers": Limit(64 * 1024, GB, Capped.head, "headers are over 64 KB"),
    "a body": body(P + "cards/", b'{"text": "x"}', 8 * MB, "limit of 8 MB"),
    "a body's values": Limit(320_000, 2_000_000, values, "320,000 JSON values"),
    "a body in chunks": body(P + "import/", LINE, 8 * MB, "limit of 8 MB", chunked=True),
    "an import": body(P + "import/", LINE, 256 * MB, "limit of 256 MB", filler=b"\n"),
    "a line of an import": body(P + "import/", LINE, 32 * MB, "over 32 MB")._replace(far=256 * MB),
    "an MCP body": Limit(8 * MB, GB, over_mcp, "limit of 8 MB"),
    "MCP hits": argument("search", "limit", 100, query="x"),
    "MCP ids": argument("get_memories", "ids", 20, names),
    "an MCP budget": argument("get_memories", "charBudget", 32_000, ids=["anchor"]),
    "an MCP timeline": argument("timeline", "depth", 10, anchor="anchor"),
    "a MemBridge body": body("/v1/identity", b"{}", 131_072, "BODY_TOO_LARGE"),
    "a MemBridge text": Limit(16_000, 100_000, put, "INVALID_INPUT"),
    "an upload": Limit(64 * MB, GB, lambda capped, n: capped.upload(size=n), "limit of 64 MB"),
    "an upload's files": Limit(1000, 100_000, Capped.upload, "too many files"),
    "a note": imported("a.md", lambda size: (b"A note", size), 8 * MB, GB, "over 8 MB"),
    "a note's lines": imported(
        "a.md", lambda lines: [b"A" + b"\n" * lines], 200_000, 8_000_000, "200,000 lines"
    ),
    "a line of a file": imported(
        "a.jsonl", lambda size: (LINE, size), 32 * MB, GB // 2, "over 32 MB"
    ),
    "a zip": imported("a.zip", lambda size: [zip_listing(1, size)], 256 * MB, 3 * GB, "256 MB"),
    "a zip's files": imported(
        "a.zip", lambda files: [zip_listing(files)], 200_000, 1_500_000, "200,000 files"
    ),
    "a card's file": in_folder(lambda size: (b"A card", size), MB, GB, "over 1 MB"),
    "a card's keys": in_folder(header, 200, 90_000, "over 200 keys"),
    "a transcript's line": Limit(
        32 * MB,
        GB // 2,
        lambda capped, n: capped.command("capture", capped.file("a.jsonl", CHAT, n, b"\n")),
        "over 32 MB",
    ),
    "standard input": Limit(32_000, GB, piped, "text: .*(32000|too long)"),
    "a workspace file": Limit(16 * 1024, GB, in_workspace, "over 16 KB"),
    "cache_ttl": Limit(
        3600,
        10**30,
        lambda capped, n: capped.command("stats", variables={"MEMSEA_CACHE_TTL": str(n)}),
        "cache_ttl.*3600",
    ),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    home = tmp_path_factory.mktemp("limits") / "home"
    with deployment_in(home, MEMSEA_MODEL="off") as server, server:
        capped = Capped(server)
        capped.request(P + "cards/", {"id": "anchor", "text": "An anchor"})
        yield capped
        shutil.rmtree(capped.inputs, ignore_errors=True)  # hundreds of megabytes
        assert "Traceback" not in server.logs()


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_exact_and_its_refusal_is_clear(capped, name):
    limit = LIMITS[name]
    for size in limit.far, limit.most + 1:
        refusal = limit.attempt(capped, size)
        assert re.search(limit.refusal, refusal or "accepted"), size
    assert limit.attempt(capped, limit.most) is None
