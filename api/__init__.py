"""The HTTP interfaces for agents: REST, MCP and MemBridge's protocol."""
