"""MySQL and Redis servers of a test's own, which it may kill and freeze."""

import getpass
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from redis import Redis, RedisError

from benchmarks.mysql import connect
from benchmarks.servers import wait_for
from tests.services import missing

PASSWORD = "made-up-password"
BINARIES = Path(os.environ.get("SERVICES_PREFIX") or Path(__file__).parents[2] / ".ci/services")
NEWEST = BINARIES / "envs/newest"  # MySQL alone


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name, prefix=BINARIES):
    path = prefix / "bin" / name
    return path if path.exists() else missing(f"needs {name}, which `make faults` installs")


class Service:
    def __init__(self, folder, name, *options, prefix=BINARIES):
        self.folder, self.port = folder, free_port()
        self.command = [program(name, prefix), *options, "--port", str(self.port)]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with (self.folder / f"{self.command[0].name}.log").open("ab") as log:
            self.process = subprocess.Popen(self.command, cwd=self.folder, stdout=log, stderr=log)
        try:
            wait_for(self.answers, 120)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def killed(self):
        self.kill()
        yield
        self.start()

    @contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        yield
        self.process.send_signal(signal.SIGCONT)


class OwnRedis(Service):
    def __init__(self, folder):
        super().__init__(folder, "redis-server", "--bind", "127.0.0.1", "--save", "")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def add_tls(self, pem):
        """Returns a second port, for TLS. The user `memsea` can sign in."""
        port = free_port()
        self.command += ["--tls-port", str(port), "--tls-auth-clients", "no"]
        self.command += ["--tls-cert-file", pem, "--tls-key-file", pem]
        self.command += ["--user", "memsea", "on", f">{PASSWORD}", "~*", "&*", "+@all"]
        return port

    def answers(self):
        with suppress(RedisError):
            return Redis.from_url(self.url).ping()


class OwnMySQL(Service):
    def __init__(self, folder, *options, prefix=BINARIES):
        super().__init__(
            *(folder, "mysqld", "--no-defaults", f"--user={getpass.getuser()}"),
            *(f"--datadir={folder / 'mysql'}", "--socket=mysql.sock", "--bind-address=127.0.0.1"),
            *("--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF", *options),
            prefix=prefix,
        )
        subprocess.run([*self.command, "--initialize-insecure"], check=True, capture_output=True)
        self.server_url = f"mysql://root@127.0.0.1:{self.port}"
        self.url = f"mysql://memsea:{PASSWORD}@127.0.0.1:{self.port}/memsea"

    def answers(self):
        import MySQLdb

        with suppress(MySQLdb.OperationalError):
            self.execute(
                "CREATE DATABASE IF NOT EXISTS memsea",
                f"CREATE USER IF NOT EXISTS memsea IDENTIFIED BY '{PASSWORD}'",
                "GRANT ALL ON memsea.* TO memsea",
            )
            return True

    def execute(self, *statements):
        with closing(connect(self.server_url)) as connection:
            for statement in statements:
                connection.query(statement)


class SmallDisk:
    """A filesystem of a test's own. Mounting one needs Linux and root, so the test may skip."""

    def __init__(self, folder, megabytes):
        self.folder, self.options = folder, f"size={megabytes}m,mode=700"

    def __enter__(self):
        self.folder.mkdir()
        command = ["mount", "-t", "tmpfs", "-o", self.options, "tmpfs", self.folder]
        if sys.platform != "linux" or subprocess.run(command, capture_output=True).returncode:
            pytest.skip("needs to mount a tmpfs")
        return self

    def __exit__(self, *_):
        subprocess.run(["umount", "--lazy", self.folder], check=True)

    @contextmanager
    def full(self):
        filler = self.folder / "filler"
        with suppress(OSError), filler.open("wb", buffering=0) as output:
            while True:
                output.write(bytes(1024 * 1024))
        yield
        filler.unlink()
