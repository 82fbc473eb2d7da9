"""The REST API under /api/v1/. Its routes are in `api.urls`."""
