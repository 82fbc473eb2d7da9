"""The HTTP server: the `serve` command, request limits, middleware and metrics."""
