"""Every MemBridge list goes by the last update, which nothing else needs an index for."""

from typing import Any

from django.db import migrations, models

INDEX = models.Index(
    # The last three let a scan pass over cards without reading them.
    fields=["store", "updated_at", "key", "state", "kind", "expires_at"],
    name="card_by_update",
)


def add(apps: Any, schema_editor: Any) -> None:
    schema_editor.add_index(apps.get_model("memory", "Card"), INDEX)


def remove(apps: Any, schema_editor: Any) -> None:
    schema_editor.remove_index(apps.get_model("memory", "Card"), INDEX)


class Migration(migrations.Migration):
    atomic = False  # MySQL cannot change a table in a transaction

    dependencies = [("api", "0001_initial")]

    operations = [migrations.RunPython(add, remove)]
