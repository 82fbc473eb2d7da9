"""Real agent clients against a mock model. MEMSEA_TEST_CLIENTS names their folder."""

import json
import os
import re
import subprocess
import threading
from pathlib import Path

import pytest

from benchmarks.servers import Caller
from tests.memsea.setup.homes import person_at, write
from tests.memsea.setup.model_server import SAVED_TEXT, ModelServer

PROMPT = "How is the orders database backed up?"
RELEVANT = "The orders database is backed up nightly: 每晚用rsync备份订单库"
PINNED = "Never deploy on a Friday"
KEY = "made-up-key"


def claude_code(folder, url):
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
    }
    return ["claude", "--allowedTools=mcp__memsea", "--print", PROMPT], variables


def codex(folder, url):
    write(
        folder / ".codex/config.toml",
        f"""model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ plugins = false, apps = false }}

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
""",
    )
    # These stand in for a person who trusts the hooks and approves the call.
    consent = [
        "--dangerously-bypass-hook-trust",
        "--config=mcp_servers.memsea.default_tools_approval_mode='approve'",
    ]
    # Or on a busy machine its first request goes out before the tools have started.
    waiting = "--config=mcp_servers.memsea.required=true"
    return ["codex", "exec", "--skip-git-repo-check", *consent, waiting, PROMPT], {"MOCK_KEY": KEY}


def gemini(folder, url):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    write(folder / ".gemini/settings.json", json.dumps(settings))
    write(folder / ".gemini/trustedFolders.json", json.dumps({str(folder): "TRUST_FOLDER"}))
    command = ["gemini", "--model=mock", "--allowed-tools=mcp_memsea_remember", "-p", PROMPT]
    return command, {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}


def dsh(folder, url):
    variables = {"DEEPSEEK_BASE_URL": url, "DEEPSEEK_API_KEY": KEY, "DSH_TELEMETRY_DISABLED": "1"}
    return ["dsh", "--profile", "headless", PROMPT], variables


def copilot(folder, url):
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "mock",
    }
    return ["copilot", "-p", PROMPT], variables


CLIENTS = {"claude-code": claude_code, "codex": codex, "gemini": gemini, "dsh": dsh}


def run_client(program, arguments, workspace, environment):
    command = [Path(os.environ["MEMSEA_TEST_CLIENTS"], program), *arguments]
    options = {"stdin": subprocess.DEVNULL, "timeout": 120, "check": True}
    subprocess.run(command, cwd=workspace, env=environment, **options)


@pytest.fixture
def model():
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.skipif("MEMSEA_TEST_CLIENTS" not in os.environ, reason="needs MEMSEA_TEST_CLIENTS")
@pytest.mark.parametrize("client", CLIENTS)
def test_cards_reach_the_model_and_it_can_save_one(tmp_path, model, client):
    folder = tmp_path / "Team Tools 测试 (2)"
    workspace = write(folder / "orders" / "README", "").parent
    (program, *arguments), variables = CLIENTS[client](folder, model.url)
    person = person_at(folder, MEMSEA_HOME=str(folder / "state"))
    with person:
        for card in [RELEVANT], [PINNED, "--pin"], *([f"Note {n}"] for n in range(12)):
            person.run("add", *card, cwd=workspace).check_returncode()
        link = folder / "memsea"
        link.symlink_to(person.processes[0].args[0])
        subprocess.run([link, "connect", client, "--own-token"], env=person.environment, check=True)

        # As when it is started from the desktop, the client has none of Memsea's variables.
        clean = {name: text for name, text in person.environment.items() if "MEMSEA" not in name}
        run_client(program, arguments, workspace, clean | variables)
        first, *_, last = [request for request in model.requests if "remember" in request]
        assert PROMPT in first and RELEVANT in first
        assert PINNED in first or client == "dsh"  # it does not wait for the session-start hook
        assert last.count(RELEVANT) == last.count(PINNED) == 1
        assert re.search(r"- `?memsea`?: |<name>memsea<", first), "the skill is not listed"
        saved = json.loads(person.run("list", "--json", cwd=workspace).stdout)["results"][0]
        assert (saved["text"], saved["author"], saved["via"]) == (SAVED_TEXT, client, client)
        assert f"The hook of {client} last ran" in person.run("doctor").stdout


@pytest.mark.skipif("MEMSEA_TEST_CLIENTS" not in os.environ, reason="needs MEMSEA_TEST_CLIENTS")
@pytest.mark.parametrize("client", ["claude-code", "codex"])
def test_the_capture_hook_archives_what_was_said_and_nothing_else(tmp_path, model, client):
    folder = tmp_path / "Team Tools 测试 (2)"
    workspace = write(folder / "orders" / "AGENTS.md", "Indent with tabs").parent
    (program, *arguments), variables = CLIENTS[client](folder, model.url)
    with person_at(folder) as person:
        person.run("add", PINNED, "--pin", cwd=workspace).check_returncode()
        person.run("connect", client, "--capture").check_returncode()
        run_client(program, arguments, workspace, person.environment | variables)
        assert PINNED in model.requests[-1]
        listed = person.run("list", "--project=personal", "--kind=message", "--json")
        said = [(card["title"], card["text"]) for card in json.loads(listed.stdout)["results"]]
        assert said == [("Assistant", "Done"), ("User", PROMPT)]
        assert json.loads(person.run("capture", "--json").stdout)["created"] == 0


@pytest.mark.skipif("MEMSEA_TEST_CLIENTS" not in os.environ, reason="needs MEMSEA_TEST_CLIENTS")
@pytest.mark.parametrize(
    ("client", "launch", "repeats"),
    [("codex", codex, 400), ("claude-code", claude_code, 900), ("vscode", copilot, 900)],
)
def test_long_chinese_cards_reach_the_model_uncut(tmp_path, model, client, launch, repeats):
    workspace = write(tmp_path / "orders" / ".memsea.toml", 'project = "orders"').parent
    (program, *arguments), variables = launch(tmp_path, model.url)
    pins = [f"Rule {number}: {'订单' * repeats}." for number in range(7)]
    with person_at(tmp_path) as person:
        caller = Caller(person.url, person.token("writer"))
        caller.send("PATCH", "/api/v1/projects/orders/settings/", {"standing_chars": 50_000})
        for card in {"text": RELEVANT}, *({"text": pin, "pinned": True} for pin in pins):
            caller.call("orders", "cards", card)
        person.run("connect", client).check_returncode()
        run_client(program, arguments, workspace, person.environment | variables)
    assert [model.requests[-1].count(text) for text in [RELEVANT, *pins]] == [1] * 8
