"""What the server needs and no domain owns: database helpers, Redis and backup files."""
