"""The database engine that settings name for MySQL."""
