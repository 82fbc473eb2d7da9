import os
from contextlib import closing

import pytest
from django.core.management import CommandError

from accounts.models import Namespace
from api.membridge import tables
from memory.models import Card, Revision
from tests.agents import Agent
from tests.api.membridge.old_server import OldServer
from tests.membridge import Bridge, draft, draft_in, forget_request, put_request
from tests.services import scratch_mysql_database


@pytest.fixture
def old(run_import, monkeypatch):
    monkeypatch.setattr(tables, "PAGE_ROWS", 2)
    with scratch_mysql_database() as url:
        import MySQLdb

        monkeypatch.setenv("MYSQL_URL", url)
        with closing(
            MySQLdb.connect(**tables._connection_options(url), autocommit=True)
        ) as connection:
            yield OldServer(connection)


@pytest.fixture
def codex(run_import):
    return Agent("codex", namespace="team")


def edit_of(record, **fields):
    return put_request(draft_in(record) | fields, record["version"])


def test_records_read_as_they_did(old, run_import):
    first = old.put(put_request(draft(body="第一版 😀", evidenceDate="2025-01-02")))
    latest = old.put(edit_of(first, body="Second", expiresAt="2999-01-01T08:00:00+08:00"), "claude")
    others = [old.put(put_request(draft(title=f"n{number}"))) for number in range(4)]
    twins = [
        old.put(put_request(draft(id=first["id"], project=project)))
        for project in ("Kiln", "personal")
    ]
    old.put(put_request(draft(id=first["id"], title="Theirs")), namespace="other")
    expired = old.put(put_request(draft(expiresAt="2020-01-01T00:00:00Z")))

    assert "9 created" in run_import("--dry-run")
    assert not Namespace.objects.exists()
    assert run_import() == "Records: 9 created, 0 updated, 0 unchanged, 0 redacted, 0 skipped.\n"
    assert "0 created, 0 updated, 9 unchanged" in run_import()

    agent = Agent("codex", namespace="team")
    bridge = Bridge(agent.token)
    for record in latest, *others, *twins:
        assert bridge.get(record["id"], project=record["project"]) == [record]
    assert bridge.titles("recent") == ["n3", "n2", "n1", "n0", "Deploys"]
    assert Bridge(Agent("codex", namespace="other").token).titles("recent") == ["Theirs"]
    assert bridge.edit(expired, expiresAt=None)["version"] == 2
    history = agent.ok("GET", f"cards/{first['id']}/revisions/")["results"]
    assert [(each["version"], each["author"], each["text"]) for each in history] == [
        (2, "claude", "Second"),
        (1, "codex", "第一版 😀"),
    ]
    assert agent.found("second") == ["Second"]


def test_operations_from_before_the_move_can_be_replayed(old, run_import, codex):
    creating, doomed = put_request(draft(evidenceDate="2025-01-02")), put_request(draft())
    first = old.put(creating)
    editing = edit_of(first, body="Second", expiresAt=None)
    second = old.put(editing)
    forgetting = forget_request(old.put(doomed))
    tombstone = old.forget(forgetting)
    run_import()

    bridge = Bridge(codex.token)
    assert (bridge.ok("put", creating), bridge.ok("put", editing)) == (first, second)
    assert bridge.ok("forget", forgetting) == tombstone
    assert bridge.refusal("put", doomed) == (410, "MEMORY_DELETED")
    assert bridge.refusal("put", put_request(doomed["memory"])) == (409, "VERSION_CONFLICT")
    reused = editing | {"operationId": creating["operationId"]}
    assert bridge.refusal("put", reused) == (409, "IDEMPOTENCY_CONFLICT")
    gone = codex.refused(410, "GET", f"cards/{tombstone['id']}/")["details"]["card"]
    assert (gone["version"], gone["author"]) == (2, "codex")
    assert gone["updated_at"] == "2025-06-15T15:06:44.123000Z"


def test_a_later_run_adds_what_changed_only_there(old, run_import, codex, capsys):
    titles = ["edited", "erased", "both", "ours", "gone here"]
    edited, erased, both, ours, gone = (old.put(put_request(draft(title=each))) for each in titles)
    run_import()
    bridge = Bridge(codex.token)
    edited = old.put(edit_of(old.put(edit_of(edited, body="Two")), body="Three"), "claude")
    old.forget(forget_request(old.put(edit_of(erased))))
    old.put(edit_of(old.put(edit_of(both, body="There")), body="There again"))
    old.put(edit_of(gone))
    kept = [bridge.edit(both, body="Here"), bridge.edit(ours, body="Here")]
    bridge.ok("forget", forget_request(gone))

    with pytest.raises(CommandError, match="skipped"):
        run_import()
    report = capsys.readouterr().out
    assert "0 created, 2 updated, 1 unchanged, 0 redacted, 2 skipped" in report
    assert f"team/kiln/{both['id']}: is different in MemBridge" in report
    for record in edited, *kept:
        assert bridge.get(record["id"]) == [record]
    assert Card.objects.get(key=erased["id"]).current.version == 3
    assert not Revision.objects.filter(title__in=["erased", "gone here"]).exists()


def test_odd_rows_are_reported_and_the_rest_arrive(old, run_import, codex, capsys):
    grown = old.put(put_request(draft(title="t" * 245, body="b" * 16_005)))
    secret = old.put(put_request(draft(body="a <private>b</private> \x00")))
    bare = old.put(put_request(draft(), 6))
    broken = old.put(put_request(draft()))
    old.cursor.execute("DELETE FROM mb_operations WHERE memory_id = %s", [bare["id"]])
    old.cursor.execute("UPDATE mb_memories SET payload = '{' WHERE id = %s", [broken["id"]])

    with pytest.raises(CommandError):
        run_import()
    report = capsys.readouterr().out
    assert "3 created, 0 updated, 0 unchanged, 1 redacted, 1 skipped" in report
    assert f"{broken['id']}: is not JSON" in report
    assert f"{grown['id']}: version 1 outgrew a limit" in report
    assert codex.ok("GET", f"cards/{grown['id']}/")["text"] == grown["body"]
    assert codex.ok("GET", f"cards/{secret['id']}/")["text"] == "a [private_omitted] \ufffd"
    assert Bridge(codex.token).edit(bare)["version"] == 8


def test_no_error_shows_the_password(old, run_import):
    server = os.environ["MYSQL_URL"].rpartition("@")[2]
    causes = {
        # For an unknown user, MySQL pretends to need a plugin that it picks at random.
        f"mysql://root:hunter2@{server}": "Access denied",
        f"mysql://nobody:hunter2/x@{server}": "must look like",
        f"mysql://nobody:hunter2@{server}?pool=2": "takes only",
        f"postgres://nobody:hunter2@{server}": "must look like",
    }
    for url, cause in causes.items():
        with pytest.raises(CommandError, match=cause) as refusal:
            run_import("--mysql", url)
        assert "hunter2" not in str(refusal.value)
