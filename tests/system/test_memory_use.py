"""Hostile or unfinished input takes little memory, whichever way it comes in."""

import json
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import pytest

if sys.platform != "linux":
    pytest.skip("only Linux resets a process's peak memory", allow_module_level=True)

from benchmarks.mcp_startup import HANDSHAKE, send
from benchmarks.servers import MEMSEA
from tests.api.rest.test_long_history import whole_line
from tests.system.capped import MB, Capped, P
from tests.system.conftest import deployment_in

CALL = b'{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"remember","arguments":%b}}'
TOO_MANY = "over 320,000 JSON values"


def repeated(unit, size):
    return unit * (size // len(unit) - 1000)


FLOODS = {
    "deep": lambda size: b'{"tags":[%b1]}' % repeated(b"[[[[[[[[[[]]]]]]]]]],", size),
    "objects": lambda size: b'{"tags":[%b1]}' % repeated(b"{},", size),
    "strings": lambda size: b'{"tags":[%b1]}' % repeated(b'"ab",', size),
    "keys": lambda size: b'{%b"z":0}' % b"".join(b'"%x":0,' % n for n in range(size // 12)),
}


@contextmanager
def within_100_mb(pid):
    def megabytes(name):
        return int(re.search(rf"{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) >> 10

    Path(f"/proc/{pid}/clear_refs").write_text("5")
    idle = megabytes("VmRSS")
    yield
    assert megabytes("VmHWM") - idle < 100


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    home = tmp_path_factory.mktemp("memory") / "home"
    with deployment_in(home, MEMSEA_MODEL="off") as server, server:
        capped = Capped(server)
        capped.tool("remember", body="Loads the SDK")
        yield capped
        assert "Traceback" not in server.logs()


@pytest.fixture
def capped(running):
    with within_100_mb(running.server.processes[0].pid):
        yield running


def post(capped, path, body, *headers):
    usual = [capped.authorization, "Content-Type: application/json", "Accept: application/json"]
    return capped.post(path, body, len(body), headers=headers or usual)


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_of_small_values_is_refused(capped, flood):
    body = FLOODS[flood](8 * MB)
    for path, message in (P + "search/", body), ("/mcp?project=kiln", CALL % body):
        status, answer = post(capped, path, message)
        assert status == 413 and TOO_MANY in answer
    assert "over 750,000 characters" in post(capped, P + "import/", FLOODS[flood](31 * MB))[1]


@pytest.mark.parametrize("unit", [b"ab,", b"ab", b"[[]],"])
def test_a_string_that_is_read_as_a_list_is_bounded_too(capped, unit):
    tags = b'"tags":"[%b1]"' % repeated(unit, 8 * MB)
    assert post(capped, P + "cards/", b'{"text":"x",%b}' % tags)[0] == 400
    assert "tags" in post(capped, "/mcp?project=kiln", CALL % (b'{"body":"x",%b}' % tags))[1]


def test_punctuation_inside_strings_is_not_counted(capped):
    cards = [{"text": f"{number} " + '[{"a": 1}, \\ ' * 100} for number in range(1000)]
    assert capped.request(P + "bulk/", {"cards": cards}) is None


def test_refused_bodies_do_not_pile_up(capped):
    body = b'{"text":"%b"}' % repeated(b"x", 8 * MB)
    assert {post(capped, P + "cards/", body)[0] for _ in range(20)} == {400}


def test_a_form_has_a_limit_of_its_own(capped):
    form = "Content-Type: application/x-www-form-urlencoded"
    body = b"username=" + repeated(b"%41", 8 * MB)
    status, answer = post(capped, "/sign-in/", body, *capped.session, form)
    assert status == 413 and "limit of 1 MB" in answer


def test_a_large_body_without_a_token_gets_the_usual_refusal(capped):
    status, answer = post(capped, P + "cards/", b" " * MB, "Authorization: Bearer wrong")
    assert status == 401 and "does not know the token" in answer


@pytest.mark.parametrize("has_token", [False, True])
def test_unfinished_uploads_hold_little_and_hold_up_nobody_else(capped, has_token):
    token = capped.server.token("stalling") if has_token else "wrong"
    head = f"POST {P}cards/ HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
    request = f"{head}Content-Length: {3 * MB}\r\n\r\n".encode() + b" " * (3 * MB - 1)
    address = urlsplit(capped.server.url)
    with ExitStack() as held:
        for _ in range(100):
            connection = socket.create_connection((address.hostname, address.port))
            held.enter_context(connection).settimeout(0.05)
            with suppress(TimeoutError):
                connection.sendall(request)
        assert capped.body(P + "cards/", b'{"text": "Still served"}', 8 * MB) is None


def test_a_history_of_5000_long_versions_is_imported_exported_and_imported(capped):
    line = whole_line(5000, length=10)
    for version in [line, *line["revisions"]]:
        version["text"] = version["text"].ljust(7999) + "."
    body = json.dumps(line).encode()
    assert len(body) > 32 * MB
    assert '"created":1' in post(capped, "/api/v1/projects/long/import/", body)[1]

    first, second = (capped.server.home.parent / name for name in ("first.jsonl", "second.jsonl"))
    assert capped.command("export", first, "--project", "long") is None
    assert capped.command("import", first, "--project", "copy") is None
    assert capped.command("export", second, "--project", "copy") is None
    assert first.read_bytes() == second.read_bytes()
    assert first.read_bytes().count(b"Draft ") == 5000


def test_the_shim_answers_an_oversized_message_and_goes_on(running, tmp_path):
    words = b'{"body":"%b"}' % (b"x" * 100 * MB)
    id_last = b'{"method":"tools/call","params":%b,"jsonrpc":"2.0","id":7}'
    messages = [(CALL % words, "over 8 MB"), (id_last % words, "over 8 MB")]
    messages += [(CALL % flood(8 * MB), TOO_MANY) for flood in FLOODS.values()]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environment = running.server.environment
    with subprocess.Popen([MEMSEA, "mcp"], env=environment, cwd=tmp_path, **pipes) as shim:
        send(shim, *HANDSHAKE)
        shim.stdout.readline()
        with within_100_mb(shim.pid):
            for message, cause in messages:
                shim.stdin.write(message + b"\n")
                send(shim, {"id": 8, "method": "ping"})
                refusal, pong = (json.loads(shim.stdout.readline()) for _ in range(2))
                assert refusal["id"] == 7 and cause in refusal["error"]["message"]
                assert pong["id"] == 8
