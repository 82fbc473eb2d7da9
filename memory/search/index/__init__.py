"""Each project's in-memory keyword and vector index."""
