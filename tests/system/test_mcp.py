"""Real `memsea mcp` processes, driven by the SDK's client, against a real server."""

import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from mcp_types import Implementation

from benchmarks.mcp_startup import HANDSHAKE, send
from benchmarks.servers import MEMSEA, wait_for
from memsea.client.transport.api import project_path
from tests.memsea.mcp.callers import SdkCaller
from tests.memsea.mcp.relay import Relay


@pytest.fixture
def relay(server):
    with Relay(server.url) as relay:
        yield relay


@pytest.fixture
def environment(tmp_path, relay, token, project):
    """One machine's settings. Its shims share a home, and reach the server through the relay."""
    return {
        "MEMSEA_HOME": str(tmp_path / "home"),
        "MEMSEA_URL": relay.url,
        "MEMSEA_TOKEN": token,
        "MEMSEA_PROJECT": project,
    }


@pytest.fixture
def start_shim(tmp_path, environment):
    def start(*options, **client_options):
        # The SDK's client keeps the process id to itself.
        script = ["-c", 'echo $$ > pid && exec "$@"', "sh", MEMSEA, "mcp", *options]
        command = StdioServerParameters(command="sh", args=script, env=environment, cwd=tmp_path)
        client = portal.wrap_async_context_manager(Client(command, **client_options))
        shim = SdkCaller(portal, running.enter_context(client))
        shim.pid = int((tmp_path / "pid").read_text())
        return shim

    with start_blocking_portal() as portal, ExitStack() as running:
        yield start


@pytest.fixture
def on_server(caller, project):
    def texts():
        cards = caller.send("GET", project_path(project, "cards") + "?limit=200").body["results"]
        return sorted(card["text"] for card in cards)

    return texts


def edit_elsewhere(caller, project, card_id, version, text):
    path = project_path(project, "cards", card_id)
    assert caller.send("PATCH", path, {"expected_version": version, "text": text}).status == 200


def counts(status):
    return status["pending"], status["conflicts"], status["blocked"]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_a_cards_life_in_old_and_new_revisions(start_shim, caller, project, mode):
    shim = start_shim(mode=mode, client_info=Implementation(name="cursor", version="1"))
    assert len(shim.tool_names()) == 10
    saved = shim.ok("remember", body='["dns 很慢"]', tags='["ops","dns"]')
    assert (saved["memory"]["tags"], saved["syncStatus"]) == (["ops", "dns"], "synced")
    name = saved["memory"]["id"]
    assert caller.call(project, "cards")["results"][0]["via"] == "cursor"
    found = shim.ok("search", query="dns", limit="4")
    assert (found["results"][0]["excerpt"], found["source"]) == ('["dns 很慢"]', "cloud")
    shim.ok("remember", id=name, expectedVersion=1, body="dns is fixed")
    read = shim.ok("get_memories", ids=["absent", name])
    assert [memory["body"] for memory in read["results"]] == ["dns is fixed"]
    assert [hit["id"] for hit in shim.ok("timeline", anchor=name)["results"]] == [name]
    assert shim.ok("forget", id=name, expectedVersion=2)["syncStatus"] == "synced"
    assert shim.ok("recent")["results"] == []


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_an_unknown_tool_is_a_protocol_error(start_shim, mode):
    shim = start_shim(mode=mode)
    with pytest.raises(MCPError) as refusal:
        shim.call_tool("recall", {})
    assert refusal.value.code == -32602


def test_cards_saved_offline_survive_a_kill_and_arrive_once(start_shim, relay, on_server):
    texts = ["Invoices go out on the 3rd", "周五不可以发布"]
    relay.mode = "down"
    first = start_shim()
    for text in texts:
        saved = first.ok("remember", body=text)
        assert saved["syncStatus"] == "pending"
        assert "Queued locally" in saved["next"]
    os.kill(first.pid, signal.SIGKILL)

    second = start_shim()
    found = second.ok("search", query="invoices")
    assert [hit["excerpt"] for hit in found["results"]] == texts[:1]
    assert found["results"][0]["id"] in found["pendingIds"]
    assert counts(second.ok("status")) == (2, 0, 0)
    relay.mode = "up"
    assert counts(second.ok("sync")) == (0, 0, 0)
    assert on_server() == texts


def test_a_new_shim_sends_what_is_queued_unasked(start_shim, relay, on_server):
    relay.mode = "down"
    start_shim().ok("remember", body="Left behind")
    relay.mode = "up"
    start_shim()
    assert wait_for(on_server, 40) == ["Left behind"]


def test_a_reply_lost_after_commit_makes_no_duplicate(start_shim, relay, on_server):
    shim = start_shim()
    shim.ok("remember", id="standup", body="09:15")
    relay.mode = "lossy"
    assert shim.ok("remember", body="Sent twice")["syncStatus"] == "pending"
    assert on_server() == ["09:15", "Sent twice"]
    edit = shim.ok("remember", id="standup", expectedVersion=1, body="10:45")
    assert edit["syncStatus"] == "pending"
    shim.ok("sync")
    relay.mode = "up"
    assert counts(shim.ok("sync")) == (0, 0, 0)
    assert on_server() == ["10:45", "Sent twice"]
    assert shim.ok("get_memories", ids=["standup"])["results"][0]["version"] == 2


def test_three_shims_share_one_outbox(start_shim, relay, on_server):
    shims = [start_shim() for _ in range(3)]
    shims[0].ok("remember", id="shared", body="Edited by nobody")
    texts = [[f"Shim {number} fact {fact}" for fact in range(15)] for number in range(3)]

    def save_all(shim, own_texts):
        return {shim.ok("remember", body=text)["syncStatus"] for text in own_texts}

    def edit(shim, text):
        return shim.ok("remember", id="shared", expectedVersion=1, body=text)["syncStatus"]

    with ThreadPoolExecutor(3) as pool:
        relay.mode = "down"
        assert list(pool.map(save_all, shims, texts)) == [{"pending"}] * 3
        assert [shim.ok("status")["pending"] for shim in shims] == [45] * 3
        relay.mode = "up"
        list(pool.map(lambda shim: shim.ok("sync"), shims))
        list(pool.map(edit, shims, ["Edited by 0", "Edited by 1"]))
    assert counts(shims[2].ok("sync")) == (0, 1, 0)
    winner, *facts = on_server()
    assert facts == sorted(text for own_texts in texts for text in own_texts)
    loser = shims[2].ok("rebase_pending", id="shared")["localMemory"]["body"]
    assert {winner, loser} == {"Edited by 0", "Edited by 1"}


def test_a_conflict_is_kept_previewed_and_rebased(start_shim, caller, project, on_server):
    shim = start_shim()
    shim.ok("remember", id="standup", body="09:15")
    edit_elsewhere(caller, project, "standup", 1, "10:45")
    refused = shim.ok("remember", id="standup", expectedVersion=1, body="11:00")
    assert refused["syncStatus"] == "conflict"
    assert "rebase_pending" in refused["next"]
    (kept,) = shim.ok("sync", retryFailed=True)["operations"]
    assert (kept["memory_id"], kept["status"], kept["kind"]) == ("standup", "conflict", "put")

    preview = shim.ok("rebase_pending", id="standup")
    assert (preview["localMemory"]["body"], preview["cloudMemory"]["body"]) == ("11:00", "10:45")
    assert (preview["expectedVersion"], preview["requiresConfirmation"]) == (2, True)
    confirmation = {"confirmVersion": 2, "confirmToken": preview["confirmToken"]}
    shim.refused("rebase_pending", id="standup", confirmVersion=2)
    shim.refused("rebase_pending", id="standup", **confirmation | {"confirmToken": "guess"})
    assert on_server() == ["10:45"]
    confirmation["confirmToken"] = shim.ok("rebase_pending", id="standup")["confirmToken"]
    assert shim.ok("rebase_pending", id="standup", **confirmation)["syncStatus"] == "synced"
    assert on_server() == ["11:00"]
    shim.refused("rebase_pending", id="standup", **confirmation)

    shim.ok("remember", id="standup", expectedVersion=1, body="12:00")
    assert counts(shim.ok("discard_pending", id="standup")) == (0, 0, 0)
    assert shim.ok("get_memories", ids=["standup"])["results"][0]["body"] == "11:00"


def test_a_refused_write_is_never_reported_synced(start_shim, environment, server, on_server):
    environment["MEMSEA_TOKEN"] = server.token("reader", "--access", "ro")
    shim = start_shim()
    saved = shim.ok("remember", body="Not allowed")
    assert (saved["syncStatus"], saved["reason"]["code"]) == ("blocked", "read_only")
    assert "outcome" not in saved
    assert counts(shim.ok("status")) == (0, 0, 1)
    assert on_server() == []


def test_an_outage_is_told_apart_from_no_results(start_shim, relay, caller, project):
    caller.call(project, "cards", {"id": "long", "text": "Kiln log. " * 300})
    shim = start_shim()
    shim.ok("sync")
    relay.mode = "down"
    nothing = shim.ok("search", query="ferry")
    assert (nothing["results"], nothing["cloudStatus"]) == ([], "unavailable")
    assert "may still exist" in nothing["notice"]
    assert shim.ok("search", query="kiln")["results"][0]["id"] == "long"
    assert shim.ok("timeline", anchor="long")["cloudStatus"] == "unavailable"
    assert shim.refused("timeline", anchor="absent")["error"]["code"] == "unavailable"
    partly = shim.ok("get_memories", ids=["long", "absent"])
    assert (partly["missingIds"], partly["cloudStatus"]) == (["absent"], "unavailable")

    (piece,) = shim.ok("get_memories", ids=["long"], charBudget=1000)["results"]
    shim.ok("remember", id="long", expectedVersion=1, body="Ferry log. " * 300)
    continuation = {"ids": ["long"], "offset": piece["nextOffset"], "version": piece["version"]}
    assert shim.refused("get_memories", **continuation)["error"]["details"]["field"] == "bodyHash"
    changed = shim.refused("get_memories", bodyHash=piece["bodyHash"], **continuation)
    assert changed["error"]["code"] == "memory_changed"


def test_the_simple_tools_work_with_no_server(start_shim, environment):
    del environment["MEMSEA_URL"], environment["MEMSEA_TOKEN"]
    shim = start_shim("--tools", "simple", "--project", "ferry")
    assert shim.tool_names() == ["memory_write", "memory_search", "memory_list", "memory_forget"]
    card = shim.ok("memory_write", text="每晚用rsync备份订单库")["memory"]
    own = shim.ok("memory_write", text="我喜欢简短的回答", project="personal")["memory"]
    found = shim.ok("memory_search", query="备份")
    assert (found["results"][0]["project"], found["cloudStatus"]) == ("ferry", "not_configured")
    for memory in card, own:
        assert shim.ok("memory_forget", id=memory["id"])["project"] == memory["project"]
    assert shim.ok("memory_list")["results"] == []


def test_a_workspace_can_switch_memory_off(start_shim, tmp_path):
    (tmp_path / ".memsea.toml").write_text("enabled = false")
    shim = start_shim()
    assert shim.refused("remember", body="x", project="personal")["error"]["code"] == "memory_off"
    assert not (tmp_path / "home").exists()


def test_bad_settings_are_explained_and_do_not_stop_the_shim(start_shim, environment):
    environment["MEMSEA_URL"] = "not a URL"
    assert "URL" in start_shim().refused("search", query="x")["error"]["message"]


def test_a_shim_outlives_its_directory_and_stops_when_interrupted(environment, tmp_path):
    (worktree := tmp_path / "worktree").mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([MEMSEA, "mcp"], env=environment, cwd=worktree, **pipes) as process:
        send(process, *HANDSHAKE)
        process.stdout.readline()
        worktree.rmdir()
        send(process, {"id": 2, "method": "tools/call", "params": {"name": "recent"}})
        assert not json.loads(process.stdout.readline())["result"]["isError"]
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == -signal.SIGINT


NOISY_LIBRARY = """
import sys

class Noisy:
    def find_spec(self, name, *_):
        if name.startswith("mcp") or name == "encodings.idna":
            print("importing", name)

sys.meta_path.insert(0, Noisy())
"""


def test_closing_stdin_mid_flush_ends_a_quiet_light_process(
    start_shim, environment, relay, tmp_path, on_server
):
    (tmp_path / "sitecustomize.py").write_text(NOISY_LIBRARY)
    noisy = environment | {"PYTHONPATH": str(tmp_path), "PYTHONPROFILEIMPORTTIME": "1"}
    relay.mode = "stalled"
    log = tmp_path / "stderr"
    with log.open("wb") as errors:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        process = subprocess.Popen([MEMSEA, "mcp"], env=noisy, cwd=tmp_path, **pipes)
    try:
        save = {"name": "remember", "arguments": {"body": "Saved in a stall"}}
        send(process, *HANDSHAKE, {"id": 2, "method": "tools/call", "params": save})
        replies = [json.loads(process.stdout.readline()) for _ in range(2)]
        assert [reply["id"] for reply in replies] == [1, 2]
        send(process, {"id": 3, "method": "tools/call", "params": {"name": "sync"}})
        assert relay.holding.wait(30)
        rest, _ = process.communicate(timeout=10)
    finally:
        process.kill()
    assert process.returncode == 0
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in rest.splitlines())
    imported = {line.rpartition("|")[2].strip() for line in log.read_text().splitlines()}
    assert "mcp" in imported
    assert not imported & {"django", "numpy", "torch"}

    relay.mode = "up"
    assert counts(start_shim().ok("sync")) == (0, 0, 0)
    assert on_server() == ["Saved in a stall"]


def test_shims_greet_and_leave_while_a_long_queue_is_stalled(
    environment, relay, tmp_path, caller, project
):
    def memsea(*arguments):
        return json.loads(subprocess.check_output([MEMSEA, *arguments, "--json"], env=environment))

    memsea("sync")
    relay.mode = "down"
    (notes := tmp_path / "notes.md").write_text("".join(f"- Fact {n}\n" for n in range(500)))
    assert memsea("import", notes)["queued"] == 500
    relay.mode = "stalled"
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    shims = [subprocess.Popen([MEMSEA, "mcp"], env=environment, **options) for _ in range(5)]
    try:
        for shim in shims:
            send(shim, *HANDSHAKE, {"id": 2, "method": "tools/list"})
            assert [json.loads(shim.stdout.readline())["id"] for _ in range(2)] == [1, 2]
        assert relay.holding.wait(30)
        for shim in shims:
            shim.communicate(timeout=10)
            assert shim.returncode == 0
            with pytest.raises(ProcessLookupError):  # its group is empty, so it left no child
                os.killpg(shim.pid, 0)
    finally:
        for shim in shims:
            shim.kill()
    relay.mode = "up"
    wait_for(lambda: not memsea("sync")["pending"], 60)
    assert caller.call(project, "stats")["cards"] == 500
