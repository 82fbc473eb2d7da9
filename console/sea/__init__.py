"""The Memory Sea, a map of a project's cards."""
