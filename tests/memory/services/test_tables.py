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
