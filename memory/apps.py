"""The app's configuration: registers its checks, and gives each new project a store."""

from importlib import import_module
from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_save


class MemoryConfig(AppConfig):
    name = "memory"

    def ready(self) -> None:
        import_module("memory.checks")
        post_save.connect(self.add_store, sender="accounts.Project")

    def add_store(self, instance: Any, created: bool, raw: bool, **_: Any) -> None:
        """Create a new project's store, which holds its settings, even before its first card."""
        if created and not raw:
            from accounts.project_aliases import release

            release(instance)
            self.get_model("Store")._default_manager.create(project=instance)
