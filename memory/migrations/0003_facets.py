import hashlib
from typing import Any

import django.db.models.deletion
import msgspec
from django.db import migrations, models

BATCH_CARDS = 2000


def digests_of(revision: Any) -> set[int]:
    """A frozen copy of `memory.facets.digests_of`. A new facet needs a migration of its own."""
    if revision.state == "forgotten":
        return set()
    facets = [
        ("kind", revision.kind),
        ("state", revision.state, revision.kind == "message"),
        ("author", revision.author),
        ("via", revision.via),
        *(("tag", tag) for tag in revision.tags),
        *([("successor", revision.superseded_by)] if revision.superseded_by else []),
        *([("expiring",)] if revision.expires_at else []),
    ]
    return {int(hashlib.sha256(msgspec.json.encode(each)).hexdigest()[:7], 16) for each in facets}


def add_facets(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    facet = apps.get_model("memory", "Facet")
    cards = apps.get_model("memory", "Card").objects.using(alias).order_by("pk")
    revisions = apps.get_model("memory", "Revision").objects.using(alias).defer("text")
    last = 0
    while batch := {card.pk: card for card in cards.filter(pk__gt=last)[:BATCH_CARDS]}:
        current = revisions.filter(
            card__gt=last, card__lte=max(batch), version=models.F("card__version")
        )
        pairs = [(batch[revision.card_id], revision) for revision in current]
        facet.objects.using(alias).bulk_create(
            facet(store_id=card.store_id, digest=digest, occurred_at=card.occurred_at, card=card)
            for card, revision in pairs
            for digest in digests_of(revision)
        )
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
