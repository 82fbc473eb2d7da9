"""The client that the command line, the hook and the MCP shim share. `memory.Memory` is its API.

`transport` talks to the server, `store` holds the local SQLite file and all SQL, `sync` moves data
between the two, and `workspace` finds a directory's project. `types` has what they exchange.
"""
