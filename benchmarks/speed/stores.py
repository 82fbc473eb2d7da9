"""Memsea servers on copies of embedded stores."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.loading import send_cards
from benchmarks.mysql import scratch_database
from benchmarks.servers import Caller, Deployment
from benchmarks.speed import mysql
from benchmarks.speed.corpus import LARGE, Corpus
from benchmarks.speed.measuring import megabytes
from benchmarks.speed.repeating import repeat_cards
from benchmarks.speed.work import REPOSITORY, Work

PROJECT = "bench"
_TOKEN_FILE = "benchmark-token"


class Server(Deployment):
    @property
    def secret(self) -> str:
        return (self.home / _TOKEN_FILE).read_text(encoding="utf-8")

    def caller(self) -> Caller:
        return Caller(self.url, self.secret)

    def client(self) -> Deployment:
        """Another machine's view: a home of its own, which the server does not look into."""
        home = self.home / "client"
        settings = {"MEMSEA_URL": self.url, "MEMSEA_TOKEN": self.secret, "MEMSEA_PROJECT": PROJECT}
        return Deployment(home, HOME=str(home), **settings)

    def megabytes(self, field: str = "VmRSS") -> float:
        return megabytes(self.processes[0].pid, field)


class Stores:
    def __init__(self, work: Work, corpus: Corpus, services: ExitStack):
        self.work, self.corpus, self._services = work, corpus, services

    @contextmanager
    def copy(
        self, size: int, database: str, projects: int = 1, **settings: str
    ) -> Iterator[Server]:
        """A migrated copy, not yet started. Several projects are named p0, p1 and so on."""
        with ExitStack() as stack:
            home = stack.enter_context(self.work.scratch(self.prepared(size, projects)))
            _migrate(server := Server(home, **settings))
            if database == "mysql":
                url = stack.enter_context(scratch_database(self._mysql_url))
                _migrate(server := Server(home, MEMSEA_DATABASE_URL=url, **settings))
                mysql.copy_rows(home / "memsea.sqlite3", url)
            os.sync()  # Or the first timed writes would wait for the copy to reach the disk.
            stack.callback(server.stop)
            yield server

    @contextmanager
    def serving(
        self, size: int, database: str, projects: int = 1, **settings: str
    ) -> Iterator[Server]:
        with self.copy(size, database, projects, **settings) as server, server:
            yield server

    def prepared(self, size: int, projects: int = 1) -> Path:
        def load(home: Path) -> None:
            with Server(home, MEMSEA_MODEL="off") as server:
                (home / _TOKEN_FILE).write_text(server.token("benchmark"), encoding="utf-8")
                for number in range(projects):
                    cards = self.corpus.cards(number * size, (number + 1) * size)
                    send_cards(server.caller(), f"p{number}" if projects > 1 else PROJECT, cards)
            in_django(Server(home), "inside.embed_all", str(self.work.folder / "vectors"))

        def repeat(home: Path) -> None:
            for name in "memsea.sqlite3", _TOKEN_FILE:
                shutil.copy(self.prepared(LARGE) / name, home)
            repeat_cards(home / "memsea.sqlite3", times=size // LARGE)

        build = repeat if size > LARGE else load
        name = f"memsea-{projects}x{size}" if projects > 1 else f"memsea-{size}"
        return self.work.prepared(name, (self.corpus.fingerprint, self._space), build)

    @cached_property
    def _mysql_url(self) -> str:
        return self._services.enter_context(mysql.server(self.work))

    @cached_property
    def _space(self) -> str:
        with self.work.scratch() as home:
            return in_django(Server(home), "inside.space")


def in_django(server: Deployment, function: str, *arguments: Any) -> Any:
    """Calls `module.function` of this package in a process that has the server's database."""
    code = (
        "import django, json, sys; django.setup();"
        f"from benchmarks.speed import {function.partition('.')[0]};"
        f"print(json.dumps({function}(*json.load(sys.stdin))))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=json.dumps(arguments).encode(),
        env=server.environment | {"DJANGO_SETTINGS_MODULE": "config.settings"},
        cwd=REPOSITORY,
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def run_command(deployment: Deployment, *arguments: object, **options: Any) -> str:
    done = deployment.run(*map(str, arguments), timeout=1800, **options)
    if done.returncode:
        raise RuntimeError(f"memsea {arguments[0]} failed: {(done.stderr or done.stdout)[-500:]}")
    return done.stdout


def _migrate(server: Server) -> None:
    run_command(server, "manage", "migrate")
