"""Database helpers, for both SQLite and MySQL."""
