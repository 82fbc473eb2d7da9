"""Reads, writes and removes a folder's files without losing a concurrent save."""
