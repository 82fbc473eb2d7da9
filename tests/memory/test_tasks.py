from datetime import timedelta

from django.contrib.sessions.models import Session
from django.utils import timezone

from memory.models import Job, Store
from memory.tasks import do_nightly_work


def test_nightly_work_queues_each_run_once_and_clears_expired_sessions(agent):
    agent.add("The kiln fires on Tuesdays")
    now, days = timezone.now(), timedelta(days=2)
    Store.objects.update(nightly_run_at=now - days)
    Session.objects.create(session_key="expired", expire_date=now - days)
    Session.objects.create(session_key="current", expire_date=now + days)
    do_nightly_work()
    do_nightly_work()
    assert Job.objects.filter(is_nightly=True).count() == 1
    assert [session.pk for session in Session.objects.all()] == ["current"]
