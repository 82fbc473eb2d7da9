"""The TOML and YAML edits, on files that changed after Memsea first wrote to them."""

import tomllib
from pathlib import Path

import pytest

from memsea.setup.connect.codex import TomlMcpEntry
from memsea.setup.connect.dsh import DshMcpEntry

COMMAND = ["D:\\Team Tools\\测试 (2)\\memsea.exe", "mcp", "--client", "x"]
CODEX = TomlMcpEntry(Path("config.toml"), COMMAND)
DSH = DshMcpEntry(Path("cordis.patch.yml"), COMMAND)


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { git = { command = "git" } }\n',
        'mcp_servers.git.command = "git"\n',
        '[mcp_servers]\ngit = { command = "git" }\nmemsea = { command = "old" }\n',
        '[mcp_servers.git]\ncommand = "git"\n[tui]\na = 1\n[mcp_servers."memsea"]\ncommand = "a"\n',
        '[mcp_servers.memsea]\nurl = "http://localhost/mcp"\n[mcp_servers.git]\ncommand = "git"\n',
        '[mcp_servers.memsea]\ncommand = "old"\n[mcp_servers.git]\ncommand = "git"\n'
        '[mcp_servers.memsea.env]\nA = "b"\n',
    ],
)
def test_every_spelling_of_a_toml_table(text):
    added = CODEX.add(text)
    assert CODEX.command_in(added) == COMMAND and "url" not in added
    assert tomllib.loads(CODEX.remove(added))["mcp_servers"] == {"git": {"command": "git"}}


def test_a_comment_below_the_toml_table_stays():
    later = '\n# Trusted by hand\n[projects."/src"]\ntrust_level = "trusted"\n'
    approval = '\n[mcp_servers.memsea.tools.search]\napproval_mode = "approve"\n'
    assert CODEX.remove(CODEX.add("a = 1\n") + approval + later) == "a = 1\n" + later


@pytest.mark.parametrize("margin", ["", "  "])
def test_patches_around_memseas_stay(margin):
    earlier = f"{margin}- id: a\n{margin}  config: !!js |\n{margin}    load()\n"
    later = f"\n# Mine\n{margin}- id: b\n{margin}  disabled: true\n"
    text = DSH.add(earlier) + later
    assert DSH.command_in(text) == COMMAND
    assert DSH.remove(text) == earlier + later


def test_a_row_that_was_moved_and_reformatted():
    other = "- insert:\n  - id: git\n    name: git\n"
    row = (
        "  - id: memsea-mcp\n    config:\n      serverName: memsea\n      transport: stdio\n"
        "      command: /old/memsea # mine\n      args:\n      - mcp\n      env: {A: b}\n"
    )
    updated = DSH.add(other + row)
    assert DSH.command_in(updated) == COMMAND and "# mine" in updated and "{A: b}" in updated
    assert DSH.remove(updated) == other
