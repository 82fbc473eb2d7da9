"""Prepares an embedding model once, runs it, and embeds new cards."""
