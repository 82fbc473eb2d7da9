"""Starts the MCP entry the way Cursor is reported to: in the home folder, with its variable."""

import json

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.memsea.setup.homes import person_at, write


@pytest.mark.parametrize(("opened", "project"), [("~/kiln", "kiln"), (None, "personal")])
def test_the_tools_use_the_open_folders_project(tmp_path, opened, project):
    write(tmp_path / "kiln/.memsea.toml", 'project = "kiln"')
    person = person_at(tmp_path, MEMSEA_HOME=str(tmp_path / "state"))
    person.run("connect", "cursor").check_returncode()
    entry = json.loads((tmp_path / ".cursor/mcp.json").read_bytes())["mcpServers"]["memsea"]
    arguments = [word.replace("${workspaceFolder}", opened or word) for word in entry["args"]]
    server = StdioServerParameters(
        command=entry["command"], args=arguments, cwd=tmp_path, env={"HOME": str(tmp_path)}
    )

    async def remember():
        async with Client(server) as client:
            await client.call_tool("remember", {"body": "Saved from Cursor"})

    anyio.run(remember)
    assert "Saved from Cursor" in person.run("list", "--project", project).stdout
