"""Finds or starts MySQL, and fills it from an SQLite store, which is quicker than a load."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from benchmarks.mysql import connect
from benchmarks.speed.work import REPOSITORY, Skipped, Work

_URL = "MEMSEA_TEST_MYSQL_URL"
# The services stop when this process closes the script's input, or dies.
_SERVE = (
    "set -e; source .ci/services.sh; trap stop_services EXIT; start_services >&2;"
    f'echo "${_URL}"; cat'
)
_BATCH_ROWS = 20_000


@contextmanager
def server(work: Work) -> Iterator[str]:
    if not find_spec("MySQLdb"):
        raise Skipped('MySQL needs its driver: pip install ".[mysql]".')
    if url := os.environ.get(_URL):
        yield url
        return
    prefix = Path(os.environ.get("SERVICES_PREFIX", work.folder / "services"))
    if not (prefix / "bin/mysqld").exists() and not shutil.which("micromamba"):
        raise Skipped(f"MySQL needs {_URL}, or micromamba to install it.")
    with subprocess.Popen(
        ["bash", "-c", _SERVE],
        env=os.environ | {"SERVICES_PREFIX": str(prefix), "TMPDIR": str(work.folder / "runs")},
        cwd=REPOSITORY,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as script:
        assert script.stdout
        if not (url := script.stdout.readline().strip()):
            raise RuntimeError("MySQL did not start.")
        yield url


def copy_rows(source: Path, url: str) -> None:
    """Both must have had the same migrations."""
    with closing(sqlite3.connect(source)) as sqlite, closing(connect(url)) as mysql:
        target = mysql.cursor()
        target.execute("SET foreign_key_checks = 0")
        target.execute("SHOW TABLES")
        for (table,) in target.fetchall():
            target.execute(f"DELETE FROM `{table}`")
            rows = sqlite.execute(f"SELECT * FROM `{table}`")
            columns = [f"`{column[0]}`" for column in rows.description]
            places = ", ".join(["%s"] * len(columns))
            insert = f"INSERT INTO `{table}` ({', '.join(columns)}) VALUES ({places})"
            while batch := rows.fetchmany(_BATCH_ROWS):
                target.executemany(insert, batch)
                mysql.commit()
            target.execute(f"ANALYZE TABLE `{table}`")
