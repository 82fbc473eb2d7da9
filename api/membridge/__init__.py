"""MemBridge's protocol under /v1/, and the import of a MemBridge server's data."""
