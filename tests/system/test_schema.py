"""Schemathesis against a real server. MEMSEA_TEST_SCHEMA_SECONDS makes it a long, unseeded run."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.servers import Caller, wait_for
from tests.system.conftest import deployment_in

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "valid_data_is_accepted",
]
QUICK = ["--phases=fuzzing", "--max-examples=20", "--seed=1", "--no-shrink"]


def test_no_request_breaks_the_server_or_its_schema(tmp_path):
    seconds = os.environ.get("MEMSEA_TEST_SCHEMA_SECONDS")
    with deployment_in(tmp_path, MEMSEA_MODEL="off") as server, server:
        token = server.token("fuzzer")
        caller = Caller(server.url, token)
        for clock in "09:15", "10:45":
            caller.call("kiln", "cards", {"text": f"Standup is at {clock}"})
        caller.call("kiln", "consolidate", {})
        wait_for(lambda: caller.call("kiln", "proposals")["results"], 60)

        done = subprocess.run(
            [
                *(Path(sys.executable).with_name("schemathesis"), "run"),
                f"{server.url}/api/v1/schema/",
                f"--header=Authorization: Bearer {token}",
                f"--checks={','.join(CHECKS)}",
                *("--generation-database=none", "--suppress-health-check=all", "--no-color"),
                *([f"--max-time={seconds}", "--continue-on-failure"] if seconds else QUICK),
            ],
            cwd=tmp_path,
            env=server.environment
            | {"MEMSEA_TOKEN": token, "SCHEMATHESIS_HOOKS": "tests.system.schema_hooks"}
            | {"PYTHONPATH": str(Path(__file__).parents[2]), "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        print(done.stdout, done.stderr)
        assert done.returncode == 0
        assert "Traceback" not in server.logs()
        stats = Caller(server.url, token).call("kiln", "stats")
        assert stats["forgotten"], "no request got as far as a card"
