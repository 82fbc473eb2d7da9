import json
import os
import shutil

import pytest

from memsea.capture import transcripts
from memsea.client import configuration
from memsea.client.store import replica
from memsea.client.sync.upload import Uploader
from memsea.core.errors import Unavailable
from tests.agents import texts
from tests.memsea.capture.lines import append, meta, new_event, said, turn
from tests.memsea.capture.test_readers import TOKEN
from tests.memsea.mcp.callers import McpCaller
from tests.memsea.setup.homes import contents, write


@pytest.fixture
def archived(agent, memory):
    return lambda project="personal": agent.listed("kind=message", project=project)[::-1]


def test_it_finds_both_clients_and_never_a_shared_project_by_accident(
    capture, home, chat, archived, monkeypatch
):
    append(chat, said("Claude"))
    append(chat.parent / "s1/subagents/agent-1.jsonl", said("Junk"))
    append(home / "cx/sessions/2026/05/04/rollout-a.jsonl", meta("a"), new_event("Codex"))
    append(home / "cx/history.jsonl", meta("b"), new_event("Junk"))
    packed = append(home / "plain", meta("c"), new_event("Packed")).read_bytes()
    append(home / "cx/archived_sessions/rollout-c.jsonl.zst", transcripts.zstd.compress(packed))
    monkeypatch.setenv("CODEX_HOME", str(home / "cx"))
    monkeypatch.setenv("MEMSEA_PROJECT", "kiln")
    monkeypatch.chdir(write(home / "w/.memsea.toml", 'project = "kiln"').parent)

    assert capture("--dry-run")["created"] == 3 and not archived()
    assert capture("--client", "claude-code")["created"] == 1
    assert (report := capture())["created"] == 2 and not report["queued"]
    assert sorted(archived()) == ["Claude", "Codex", "Packed"] and not archived("kiln")
    capture(chat, "--project", "kiln")
    assert archived("kiln") == ["Claude"]

    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / "cc"))
    append(home / "cc/projects/p/s2.jsonl", said("Elsewhere"))
    assert capture()["created"] == 1


def test_only_what_is_new_is_read(capture, chat, archived):
    second = json.dumps(said("Two")).encode()
    append(chat, said("One"), second[:30])
    assert capture()["created"] == 1
    append(chat, second[30:])
    assert (capture()["created"], capture()["created"]) == (1, 0)
    append(chat, b"\n", said("Three"))
    report = capture()
    assert (report["created"], report["unchanged"], report["skipped"]) == (1, 0, 0)
    assert archived() == ["One", "Two", "Three"]


def test_a_file_may_be_rewritten_cut_moved_and_compressed(capture, home, archived):
    path = home / ".codex/sessions/rollout-a.jsonl"
    ending = turn("t2"), new_event("End")
    for words in "Aaa", "Bbb", "A longer one", "C":
        path.unlink(missing_ok=True)
        append(path, meta(), turn("t1"), new_event(words), *ending)
        os.utime(path, (ord(words[0]),) * 2)
        assert capture()["created"] == (2 if words == "Aaa" else 1)
    packed = transcripts.zstd.compress(append(path, new_event("Last")).read_bytes())
    path.unlink()
    append(home / ".codex/archived_sessions/rollout-a.jsonl.zst", packed)
    assert ((report := capture())["created"], report["unchanged"]) == (1, 0)
    assert len(archived()) == 6


def test_a_position_waits_for_the_outbox(capture, memsea, chat, archived, monkeypatch):
    append(chat, *(said(f"Line {number}") for number in range(5)))
    queue = Uploader.queue

    def fail_at_the_third(uploader, cards):
        cards = list(cards)
        if cards[0]["text"] == "Line 2":
            raise Unavailable("The disk is full.")
        return queue(uploader, cards)

    monkeypatch.setattr(transcripts, "BATCH_ENTRIES", 2)
    with monkeypatch.context() as patch:
        patch.setattr(Uploader, "queue", fail_at_the_third)
        assert "disk is full" in memsea("capture", ok=False)
    assert ((report := capture())["created"], report["unchanged"]) == (3, 0)
    assert archived() == [f"Line {number}" for number in range(5)]


@pytest.mark.parametrize("was_sent", [True, False])
def test_a_forgotten_message_stays_away(capture, home, chat, network, memory, archived, was_sent):
    lines = said("Keep"), said("Regret")
    append(chat, *lines)
    if not was_sent:
        network.cut(memory)
    capture()
    (card,) = memory.search("personal", {"query": "regret", "kind": "message"})["results"]
    memory.forget("personal", card["id"], 1)
    append(chat.with_stem("s2"), *(line | {"sessionId": "s2"} for line in lines), said("Fork"))
    network.mend()
    assert capture()["created"] == 1

    shutil.rmtree(home / ".memsea/clients")
    network.cut(memory)
    capture()
    network.mend()
    assert not (report := capture())["queued"] and not report["refused"]
    assert sorted(archived()) == ["Fork", "Keep"]


def test_offline_it_says_so_and_stores_no_secret(memsea, home, chat, network, memory, archived):
    append(chat, said(f"Use {TOKEN}"))
    network.cut(memory)
    printed = memsea("capture")
    assert "1 created (1 redacted)" in printed and "not yet on the server: 1" in printed
    assert not any(TOKEN.encode() in stored for stored in contents(home / ".memsea").values())
    network.mend()
    assert "Queued" not in memsea("capture")
    assert archived() == ["Use [redacted]"]


def test_each_identity_has_its_own_positions(capture, chat, network, memory, monkeypatch):
    append(chat, said("One"))
    capture()
    other = network.client(username="second")
    monkeypatch.setenv("MEMSEA_TOKEN", other.account.config.token)
    assert capture()["created"] == 1
    assert texts(other.cards("personal", {"kind": "message"})["results"]) == ["One"]


@pytest.mark.parametrize("limit", [{"access": "ro"}, {"projects": ["kiln"]}])
def test_a_token_that_cannot_write_queues_nothing(memsea, chat, network, limit):
    append(chat, said("One"))
    limited = network.client(**limit)
    configuration.save(configuration.read_saved() | {"token": limited.account.config.token})
    assert "This token" in memsea("capture", ok=False)
    assert not limited.status()["operations"]


def test_a_conversation_is_left_out_where_memory_is_off(capture, home, chat, archived):
    setting = write(home / "secret/.memsea.toml", "enabled = false")
    append(chat, said("Junk", cwd=str(home / "secret/sub")), said("Junk", cwd=str(home)))
    rollout = home / ".codex/sessions/rollout-a.jsonl"
    append(rollout, meta(cwd=str(setting.parent)), new_event("Junk"))
    assert capture()["left_out"] == 2
    shutil.rmtree(setting.parent)
    append(rollout, new_event("Junk"))
    (home / ".codex/sessions").rename(home / ".codex/archived_sessions")
    assert capture()["left_out"] == 1 and not archived()


def test_what_cannot_be_read_is_named_and_tried_again(capture, memsea, home, chat, archived):
    setting = write(home / "odd/.memsea.toml", "enabled = no")
    append(chat, said("Later", cwd=str(setting.parent)))
    broken = append(chat.with_name("a.jsonl.zst"), b"not compressed")
    other = append(chat.with_stem("b"), {"text": "Something else"})
    append(chat.with_stem("c"), said("Fine"))
    report = capture(chat.parent, ok=False)
    assert {problem["origin"] for problem in report["problems"]} == {str(chat), str(broken)}
    assert [note["origin"] for note in report["notes"]] == [str(other)]
    assert archived() == ["Fine"]
    setting.unlink()
    assert capture()["created"] == 1
    assert "no file or folder" in memsea("capture", "missing", ok=False)


@pytest.mark.parametrize("is_online", [True, False])
def test_chat_is_found_on_request_and_never_injected(
    capture, memsea, chat, network, memory, agent, is_online
):
    query = "orders database backup"
    append(chat, said(f"The {query} runs nightly"))
    capture()
    if is_online:
        mcp = McpCaller(agent)
        assert "nightly" in json.dumps(mcp.ok("search", query=query, kind="message"))
        assert "nightly" not in json.dumps(mcp.ok("search", query=query))
    else:
        network.cut(memory)
    assert "nightly" in memsea("search", query, "--kind=message", "--project=kiln")
    for command in ["search", query], ["list"], ["context", query], ["context"]:
        assert "nightly" not in memsea(*command, "--project=personal")


def test_chat_pushes_only_chat_out_of_the_replica(
    capture, chat, network, memory, agent, monkeypatch
):
    monkeypatch.setattr(replica, "NEWEST_KEPT", 2)
    agent.add("Prefers tabs", project="personal", occurred_at="2020-01-01")
    append(chat, *(said(f"Line {number}") for number in range(4)))
    capture()
    network.cut(memory)
    assert texts(memory.cards("personal", {})["results"]) == ["Prefers tabs"]
    assert texts(memory.cards("personal", {"kind": "message"})["results"]) == ["Line 3", "Line 2"]


def test_recalled_text_never_becomes_a_card_again(capture, chat, agent, archived):
    agent.add("Invoices go out on the 3rd", project="personal", pinned=True)
    for _ in range(10):
        block = agent.ok("POST", "context/", {"prompt": "invoices"}, project="personal")["text"]
        assert "on the 3rd" in block
        append(chat, said(block), said(block, "assistant"))
        assert capture()["created"] == 0
    append(chat, said(f"{block}\nThanks"))
    capture()
    assert archived() == ["Thanks"]
