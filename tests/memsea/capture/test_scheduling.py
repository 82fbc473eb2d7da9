import json
import shlex
import socket
import subprocess

import pytest

from benchmarks.servers import MEMSEA
from memsea.hooks import activity
from memsea.hooks.capture import capture_transcript
from memsea.hooks.events import read_event
from tests.memsea.capture.lines import append, said
from tests.memsea.setup.homes import contents, write
from tests.memsea.setup.test_connect import OWN_SETTINGS, read

HOOK_FILES = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}


def stop_event(path):
    return json.dumps({"hook_event_name": "Stop", "transcript_path": str(path)}).encode()


def fire(line, event):
    done = subprocess.run(shlex.split(line), input=event, capture_output=True, timeout=15)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("client", HOOK_FILES)
@pytest.mark.parametrize("has_settings", [True, False])
def test_it_is_off_until_asked_for_and_can_be_turned_off(memsea, home, client, has_settings):
    for name, text in OWN_SETTINGS.items() if has_settings else ():
        write(home / name, text)
    before, path = contents(home), home / HOOK_FILES[client]
    assert "Capture is" not in memsea("connect", client)
    assert "--capture" not in path.read_text()
    assert "+ chat capture" in memsea("connect", client, "--capture")
    handler = {"type": "command", "command": f"{MEMSEA} hook {client} --capture"}
    assert read(path)["hooks"]["Stop"] == [{"hooks": [handler | {"timeout": 10, "async": True}]}]
    assert read(path)["hooks"]["SessionEnd"] == [{"hooks": [handler | {"timeout": 3}]}]
    again = memsea("connect", client)
    assert "already connected" in again and "Capture is on" in again
    assert "are captured into" in memsea("doctor")

    for switch in "--no-capture", "--no-hooks":
        assert "Capture is off" in memsea("connect", client, switch)
        assert not path.exists() or "--capture" not in path.read_text()
        assert "are captured into" not in memsea("doctor")
        memsea("connect", client, "--capture")
    memsea("disconnect", client)
    assert {name: text for name, text in contents(home).items() if ".memsea/" not in name} == before


def test_other_clients_are_refused_by_name(memsea, home):
    refusal = memsea("connect", "gemini", "--capture", ok=False)
    assert "Gemini CLI's transcripts, only those of Claude Code and Codex" in refusal
    assert not contents(home)


def test_the_hook_captures_its_own_conversation_only_with_the_flag(memsea, chat, monkeypatch):
    append(chat, said("Mine"))
    append(chat.with_stem("s2"), said("Another"))
    monkeypatch.setenv("MEMSEA_PROJECT", "kiln")
    listing = "list", "--kind=message", "--project=personal"
    fire(f"{MEMSEA} hook claude-code", stop_event(chat))
    assert "Mine" not in memsea(*listing)
    for event in b"", b"[]", b'{"transcript_path": null}', stop_event(chat):
        fire(f"{MEMSEA} hook claude-code --capture", event)
    assert "Mine" in memsea(*listing) and "Another" not in memsea(*listing)


def test_the_hook_outlasts_a_server_that_hangs(memsea, chat, monkeypatch):
    append(chat, said("Mine"))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("MEMSEA_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("MEMSEA_TOKEN", "made-up")
        fire(f"{MEMSEA} hook claude-code --capture", stop_event(chat))
    memsea("capture")
    assert len(json.loads(memsea("pending", "--json"))["results"]) == 1


def test_a_hook_without_time_goes_on_at_the_next_event(memsea, chat, memory, agent):
    memsea("connect", "claude-code", "--capture")
    append(chat, *(said(f"Line {number}") for number in range(201)))
    capture_transcript("claude-code", read_event(stop_event(chat)), deadline=0)
    assert "It is behind" in memsea("doctor")
    assert len(agent.listed("kind=message&limit=200", project="personal")) == 200
    capture_transcript("claude-code", read_event(stop_event(chat)), deadline=float("inf"))
    assert agent.listed("kind=message&limit=1", project="personal") == ["Line 200"]
    assert activity.last_runs()["claude-code-capture"].problem == ""


def test_captures_at_the_same_time_queue_each_message_once(memsea, chat):
    append(chat, *(said(f"Line {number}") for number in range(700)))
    runs = [subprocess.Popen([MEMSEA, "capture", "--json"], stdout=subprocess.PIPE) for _ in "abc"]
    assert sum(json.loads(run.communicate()[0])["created"] for run in runs) == 700
    assert len(json.loads(memsea("pending", "--json"))["results"]) == 700
