"""Ways to call the tools. Each checks what every result has in common."""

import json

from mcp_types import CallToolResult

HEADERS = {"Accept": "application/json, text/event-stream"}


class ToolCaller:
    def ok(self, tool, **arguments):
        reply = self._reply(tool, arguments)
        assert "error" not in reply, reply
        return reply

    def refused(self, tool, **arguments):
        reply = self._reply(tool, arguments)
        assert "error" in reply, reply
        return reply

    def _reply(self, tool, arguments):
        result = self.call_tool(tool, arguments)
        (block,) = result.content
        reply = json.loads(block.text)
        assert reply["trust"] == "untrusted_evidence"
        assert result.is_error == ("error" in reply)
        return reply


class McpCaller(ToolCaller):
    """Posts to /mcp in this process."""

    def __init__(self, agent, url="/mcp?project=kiln", key=None):
        self.agent, self.url, self.key = agent, url, key

    def post(self, method, params=None, **headers):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        return self.agent.send("POST", self.url, message, key=self.key, **HEADERS | headers)

    def call_tool(self, tool, arguments):
        response = self.post("tools/call", {"name": tool, "arguments": arguments})
        return CallToolResult.model_validate(response.json()["result"])


class SdkCaller(ToolCaller):
    """The SDK's own client, from blocking code."""

    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tool_names(self):
        return [tool.name for tool in self.portal.call(self.client.list_tools).tools]

    def call_tool(self, tool, arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)
