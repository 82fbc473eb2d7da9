"""Parses a query into terms, dates and a vector."""
