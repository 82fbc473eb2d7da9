"""Real Memsea processes on loopback, for benchmarks and system tests."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from memsea.client.transport.api import project_path

MEMSEA = str(Path(sys.executable).with_name("memsea"))
START_SECONDS = 60
MODEL_SECONDS = 900


class Reply(NamedTuple):
    status: int
    body: Any


class Caller:
    """One kept-alive connection, for one thread."""

    def __init__(self, url: str, token: str = ""):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=120)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def send(self, method: str, path: str, body: Any = None, **headers: str) -> Reply:
        payload = None if body is None else json.dumps(body).encode()
        self.connection.request(method, path, payload, self.headers | headers)
        response = self.connection.getresponse()
        return Reply(response.status, json.loads(response.read()))

    def call(self, project: str, route: str, body: Any = None) -> Any:
        """GET, or POST when there is a body. Raises unless it succeeds."""
        reply = self.send("GET" if body is None else "POST", project_path(project, route), body)
        if reply.status >= 300:
            raise RuntimeError(f"{route} answered {reply.status}: {reply.body}")
        return reply.body

    def wait_until_embedded(self, project: str, pause: float = 0.1) -> None:
        wait_for(lambda: not self.call(project, "stats")["embedding_backlog"], MODEL_SECONDS, pause)


class Deployment:
    """A home and its settings. With MEMSEA_REDIS_URL among them, a worker runs too."""

    def __init__(self, home: Path, **settings: str):
        self.home = home
        inherited = {name: text for name, text in os.environ.items() if "MEMSEA_" not in name}
        self.environment = inherited | {"MEMSEA_HOME": str(home), "MEMSEA_RATE_LIMIT": "0"}
        self.environment |= settings
        self.processes: list[subprocess.Popen] = []
        self.url = ""
        home.mkdir(parents=True, exist_ok=True)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self.url = self.start_server(urlsplit(self.url).port or 0)
        if "MEMSEA_REDIS_URL" in self.environment:
            self.spawn("worker")

    def start_server(self, port: int = 0) -> str:
        process, log = self.spawn("serve", "--port", str(port))

        def address() -> str | None:
            output = log.read_text(encoding="utf-8")
            if process.poll() is not None:
                raise RuntimeError(f"The server stopped:\n{output}")
            found = re.search(r"serving at (\S+)\n", output)
            return found[1] if found else None

        url = wait_for(address, START_SECONDS)
        caller = Caller(url)
        wait_for(
            lambda: caller.send("GET", "/healthz").body["semantic"] != "loading", MODEL_SECONDS
        )
        return url

    def spawn(self, *arguments: str) -> tuple[subprocess.Popen, Path]:
        log = self.home / f"{arguments[0]}-{time.time_ns()}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [MEMSEA, *arguments], env=self.environment, stdout=output, stderr=output
            )
        self.processes.append(process)
        return process, log

    def stop(self) -> list[int]:
        """Returns each process's exit code."""
        processes, self.processes = self.processes, []
        for process in processes:
            process.terminate()
        try:
            return [process.wait(30) for process in processes]
        finally:
            for process in processes:
                process.kill()

    def run(self, *arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
        options = {"env": self.environment, "cwd": self.home, "input": "", "timeout": 120} | options
        return subprocess.run(
            [MEMSEA, *arguments], capture_output=True, encoding="utf-8", **options
        )

    def token(self, agent: str, *options: str) -> str:
        done = self.run("token", "create", "--agent", agent, *options)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout.strip()

    def logs(self) -> str:
        return "".join(log.read_text(encoding="utf-8") for log in sorted(self.home.glob("*.log")))


def wait_for(condition: Callable[[], Any], seconds: float, pause: float = 0.1) -> Any:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s.")
        time.sleep(pause)
    return value
