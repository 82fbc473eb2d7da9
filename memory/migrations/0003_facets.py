from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from memory import facets

BATCH_CARDS = 2000


def add_facets(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    cards = apps.get_model("memory", "Card").objects.using(alias).order_by("pk")
    revisions = apps.get_model("memory", "Revision").objects.using(alias).defer("text")
    last = 0
    while batch := {card.pk: card for card in cards.filter(pk__gt=last)[:BATCH_CARDS]}:
        current = revisions.filter(
            card__gt=last, card__lte=max(batch), version=models.F("card__version")
        )
        facets.add(((batch[revision.card_id], revision) for revision in current), alias)
        last = max(batch)


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0002_usage"),
    ]

    operations = [
        migrations.CreateModel(
            name="Facet",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.IntegerField()),
                ("occurred_at", models.DateTimeField()),
                (
                    "card",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="facets",
                        to="memory.card",
                    ),
                ),
                (
                    "store",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="memory.store",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["store", "digest", "occurred_at", "card"], name="facet_by_time"
                    )
                ],
            },
        ),
        migrations.RunPython(add_facets, migrations.RunPython.noop, atomic=True),
    ]
