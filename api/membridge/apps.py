"""The Django app of the MemBridge adapter."""

from django.apps import AppConfig


class MemBridgeConfig(AppConfig):
    name = "api.membridge"
    label = "api"  # Existing databases have it in their table names and applied migrations.
