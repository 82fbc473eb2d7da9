"""Pages for signing in, members and tokens."""
