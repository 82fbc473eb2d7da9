import sqlite3
from contextlib import closing

import pytest
from django.db import connection


def test_connections_are_durable_and_tables_compare_exactly(db):
    def values(statement):
        with connection.cursor() as cursor:
            cursor.execute(statement)
            return {value for (value,) in cursor.fetchall()}

    if connection.vendor == "sqlite":
        expected = {"journal_mode": "wal", "synchronous": 2, "secure_delete": 1}
        assert {name: values(f"PRAGMA {name}").pop() for name in expected} == expected
        assert connection.transaction_mode == "IMMEDIATE"
    else:
        assert values("SELECT @@transaction_isolation") == {"READ-COMMITTED"}
        assert values(
            "SELECT collation_name FROM information_schema.columns "
            "WHERE table_schema = DATABASE() AND collation_name IS NOT NULL"
        ) == {"utf8mb4_0900_bin"}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has a single writer")
@pytest.mark.django_db(transaction=True)
def test_reads_go_on_while_another_process_holds_the_write_lock(agent):
    def note_wait(execute, sql, *rest):
        if sql.startswith("UPDATE"):
            waits.append(connection.connection.execute("PRAGMA busy_timeout").fetchone()[0])
        return execute(sql, *rest)

    waits = []
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as writer:
        writer.execute("BEGIN IMMEDIATE")
        with connection.execute_wrapper(note_wait):
            assert agent.listed() == []
    assert waits == [20]
