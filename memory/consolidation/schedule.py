"""Queues the nightly runs. Every process checks, so a missed night is made up at a start."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from memory.embedding import semantic
from memory.models import Job, Proposal, Store
from memsea.core.text.statements import DEFAULT_THRESHOLD

NIGHTLY_HOUR = 3
KEPT_FOR = timedelta(days=30)


def last_night(now: datetime) -> datetime:
    local = now.astimezone(timezone.get_default_timezone())
    today = local.replace(hour=NIGHTLY_HOUR, minute=0, second=0, microsecond=0)
    return today if today <= local else today - timedelta(days=1)


def queue_nightly_runs() -> None:
    if semantic.status().state == "loading":
        return  # or a machine that is off at night would never compare by meaning
    now = timezone.now()
    due = Store.objects.filter(nightly_run_at__lt=last_night(now), last_change__gt=0)
    for pk in list(due.values_list("pk", flat=True)):
        with transaction.atomic():
            # Of several processes, only the one whose update counts goes on.
            if due.filter(pk=pk).update(nightly_run_at=now):
                Job.objects.create(store_id=pk, threshold=DEFAULT_THRESHOLD, is_nightly=True)
                old = Q(store=pk, updated_at__lt=now - KEPT_FOR)
                Job.objects.filter(old).delete()
                Proposal.objects.filter(old, status=Proposal.Status.OUTDATED).delete()
