"""Merges duplicate cards, and proposes near-duplicates and conflicts for review."""
