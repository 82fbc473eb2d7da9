"""Serves the tools to one client on standard input and output."""

import asyncio
import json
from pathlib import Path
from typing import Any

import mcp_types
from mcp.server.lowlevel import Server as McpServer
from mcp.server.stdio import stdio_server

from memsea import __version__
from memsea.client.configuration import load_connection
from memsea.client.http import Server
from memsea.client.memory import Memory
from memsea.client.project import resolve_project
from memsea.core.errors import MemseaError
from memsea.mcp import tools


def serve(default_project: str | None) -> None:
    def open_memory(project: str | None) -> Memory:
        server = Server(load_connection(), via="mcp")
        return Memory(server, resolve_project(project or default_project, Path.cwd()))

    async def list_tools(context: Any, params: Any) -> mcp_types.ListToolsResult:
        described = [
            mcp_types.Tool(
                name=name,
                description=tool.description,
                input_schema=tool.schema,
                annotations=mcp_types.ToolAnnotations(read_only_hint=tool.read_only),
            )
            for name, tool in tools.TOOLS.items()
        ]
        return mcp_types.ListToolsResult(tools=described)

    async def call_tool(context: Any, params: Any) -> mcp_types.CallToolResult:
        try:
            reply = await asyncio.to_thread(
                tools.call, params.name, params.arguments or {}, open_memory
            )
        except MemseaError as error:
            reply = {"error": {"code": error.code, "message": error.message}}
        content = mcp_types.TextContent(type="text", text=json.dumps(reply, ensure_ascii=False))
        return mcp_types.CallToolResult(content=[content], is_error="error" in reply)

    async def run() -> None:
        server = McpServer(
            "memsea", version=__version__, on_list_tools=list_tools, on_call_tool=call_tool
        )
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    asyncio.run(run())
