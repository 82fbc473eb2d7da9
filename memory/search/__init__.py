"""Hybrid search: an in-memory index, query parsing and ranking."""
