"""MCP over HTTP, at /mcp."""
