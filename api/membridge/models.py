"""What only the MemBridge adapter needs to remember. None of it is a card's words."""

from django.db import models

from memory.models import Card


class Spelling(models.Model):
    """How a put gave its two dates, or left them out, so that they read back the same."""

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

    def __str__(self) -> str:
        return f"Spelling of version {self.version}"


class ImportedToken(models.Model):
    """Outlasts its token, so that importing the file again cannot bring a deleted one back."""

    sha256 = models.CharField(max_length=64, primary_key=True)

    def __str__(self) -> str:
        return "Imported token"
