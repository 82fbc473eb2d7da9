"""Serves the tools to one client on standard input and output."""

import asyncio
import logging
import signal
import sys
import threading
from functools import partial
from pathlib import Path
from typing import Any

import anyio.to_thread
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp_types import JSONRPCError

from memsea.client.memory import Memory
from memsea.client.workspace.workspace_file import WORKSPACE_FILE, memory_is_off
from memsea.core.errors import Forbidden, MemseaError
from memsea.core.names import PERSONAL
from memsea.core.types import Json
from memsea.folder import background
from memsea.mcp.lines import claim_stdin, read_messages
from memsea.mcp.server import build_server
from memsea.mcp.toolbox import TOOL_SETS, UNKNOWN_CLIENT, Toolbox

logger = logging.getLogger(__name__)


def serve(tools: str, default_project: str | None, client: str | None) -> None:
    directory = Path.cwd()  # read once: a worktree can be removed during a session
    memory = Memory(via=client or UNKNOWN_CLIENT, client=client)

    def open_backend(via: str) -> Memory:
        memory.via = client or via
        return memory

    def choose_project(given: str | None) -> str:
        if memory_is_off(directory):
            message = f"The user switched memory off here, in {WORKSPACE_FILE}. Go on without it."
            raise Forbidden(message, code="memory_off")
        return memory.use_workspace(directory, given or default_project).current

    def sync_in_background() -> None:
        try:
            memory.sync_in_background([*memory.projects_read(choose_project(None)), PERSONAL])
            background.start()
        except MemseaError as error:  # each call reports it too, where the model can read it
            logger.warning("memsea: %s", error.message)

    toolbox = Toolbox(TOOL_SETS[tools], open_backend, choose_project)

    async def run_tool(name: str, arguments: Json, client_name: str) -> Json:
        # A call that waits on a stalled server must not keep the process once its input is closed.
        call = partial(toolbox.call, name, arguments, client_name)
        return await anyio.to_thread.run_sync(call, abandon_on_cancel=True)

    server = build_server(toolbox.tools, run_tool)

    async def run() -> None:
        async def refuse(reply: JSONRPCError) -> None:
            await outgoing.send(SessionMessage(reply))

        messages: Any = read_messages(claim_stdin(), refuse)  # the SDK only iterates over its file
        async with stdio_server(stdin=messages) as (incoming, outgoing):
            # The SDK diverts the descriptor, but buffered prints would reach the client at exit.
            sys.stdout = sys.stderr
            threading.Thread(target=sync_in_background, daemon=True).start()
            await server.run(incoming, outgoing, server.create_initialization_options())

    # An orderly stop would wait for the next line of input, and the queue is already on disk.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(run())
