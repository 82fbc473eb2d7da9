"""Namespaces, projects, members, agents and tokens, and who may do what."""
