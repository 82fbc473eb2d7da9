"""MemBridge's tables in a real MySQL, written as its server writes them."""

import hashlib
import json

TABLES = {
    "mb_memories": """namespace {name}, project {name}, id {name}, version INT NOT NULL,
        deleted INT NOT NULL, updated_at BIGINT NOT NULL, payload MEDIUMTEXT NOT NULL,
        PRIMARY KEY (namespace, project, id)""",
    "mb_operations": """namespace {name}, agent {name}, id {name}, project {name},
        memory_id {name}, request_hash CHAR(64) NOT NULL, result MEDIUMTEXT NOT NULL,
        PRIMARY KEY (namespace, agent, id)""",
}
START = 1_750_000_000_123


class OldServer:
    def __init__(self, connection):
        self.cursor, self.now, self.created = connection.cursor(), START, {}
        for table, columns in TABLES.items():
            spelt = columns.format(name="VARCHAR(80) CHARACTER SET ascii COLLATE ascii_bin")
            self.cursor.execute(f"CREATE TABLE {table} ({spelt}) CHARSET utf8mb4")

    def put(self, request, agent="codex", namespace="team"):
        self.now += 1000
        memory = request["memory"]
        key = namespace, memory["project"], memory["id"]
        record = memory | {"agent": agent, "version": request["expectedVersion"] + 1}
        record |= {"createdAt": self.created.setdefault(key, self.now), "updatedAt": self.now}
        self._write(key, agent, request, record, json.dumps(record))
        return record

    def forget(self, request, agent="codex", namespace="team"):
        self.now += 1000
        key = namespace, request["project"], request["id"]
        result = {"id": request["id"], "version": request["expectedVersion"] + 1, "deleted": True}
        self._write(key, agent, request, result, "{}")
        self.cursor.execute(
            "UPDATE mb_operations SET result = %s WHERE (namespace, project, memory_id) = %s",
            [json.dumps(result), key],
        )
        return result

    def _write(self, key, agent, request, result, payload):
        row = (*key, result["version"], "deleted" in result, self.now, payload)
        self.cursor.execute("REPLACE INTO mb_memories VALUES %s", [row])
        digest = hashlib.sha256(json.dumps(request, separators=(",", ":")).encode()).hexdigest()
        operation = (key[0], agent, request["operationId"], *key[1:], digest, json.dumps(result))
        self.cursor.execute("INSERT INTO mb_operations VALUES %s", [operation])
