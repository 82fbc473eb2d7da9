"""The MemBridge adapter's own tables. They hold no card text."""

from django.db import models

from memory.models import Card


class Spelling(models.Model):
    """A put's two date strings as they were sent, or left out, so they read back the same."""

    card = models.ForeignKey(Card, models.CASCADE, db_index=False, related_name="+")
    version = models.PositiveIntegerField()
    dates = models.JSONField()
    # The card's times then. A spelling holds for later versions until its time changes.
    occurred_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["card", "version"], name="spelling_by_version")
        ]


class ImportedToken(models.Model):
    """Records an imported token's hash, so that a second import cannot revive a deleted one."""

    sha256 = models.CharField(max_length=64, primary_key=True)
