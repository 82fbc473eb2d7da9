"""Prepares an embedding model once, and serves it."""
