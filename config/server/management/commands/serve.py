"""`memsea serve`: sets up a new installation, and runs Uvicorn."""

import shlex
import shutil
import signal
import socket
import sys
from argparse import ArgumentParser
from pathlib import Path
from types import FrameType
from typing import Any

import uvicorn
from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from accounts import provisioning
from accounts.links import login_links
from accounts.models import Namespace, Token
from accounts.tokens import sha256
from infra.commands import setup_lock
from memory import task_runner
from memory.management.base import LongRunningCommand
from memsea import __version__
from memsea.client import configuration
from memsea.folder import background

# A proxy gets this long to see that the process is no longer ready, while it still answers.
LAME_DUCK_SECONDS = 3
SHUTDOWN_SECONDS = 20
LOCAL_AGENT = "local"


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        task_runner.stopping.set()
        super().handle_exit(sig, frame)


class Command(LongRunningCommand):
    help = "Run the server. The first run sets everything up."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=configuration.DEFAULT_PORT)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        listener = _listen(host, port)
        if not configuration.is_loopback(host) and not settings.MEMSEA_PUBLIC_URL:
            # Any name may reach it. The Host header grants nothing, and only its sender sees it.
            settings.ALLOWED_HOSTS = ["*"]
        own_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        own_host = f"[{own_host}]" if ":" in own_host else own_host
        with setup_lock():
            self._set_up(f"http://{own_host}:{listener.getsockname()[1]}")
        connection.close()
        background.start()

        # Uvicorn raises the signal again once it has stopped, and that is a clean exit.
        for stop in signal.SIGTERM, signal.SIGINT:
            signal.signal(stop, lambda *_: sys.exit(0))
        config = uvicorn.Config(
            "config.asgi:application",
            log_config=None,
            access_log=False,
            server_header=False,
            http="config.server.header_limit:HeaderLimitProtocol",
            ws="none",
            timeout_keep_alive=75,
            forwarded_allow_ips=settings.MEMSEA_TRUSTED_PROXIES,
            timeout_lame_duck=LAME_DUCK_SECONDS if settings.MEMSEA_IS_EXPOSED else 0,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        _Server(config).run([listener])

    def _set_up(self, url: str) -> None:
        admin = provisioning.first_admin()
        is_first_start = not Namespace.objects.exists()
        if is_first_start:
            provisioning.ensure_member(admin, provisioning.DEFAULT_NAMESPACE)
        saved = configuration.read_saved()
        if not saved or saved.get("local"):
            # An unknown token is from another database. A revoked one is known, and stays revoked.
            if not Token.objects.filter(sha256=sha256(saved.get("token", ""))).exists():
                saved |= {
                    "token": provisioning.create_token(agent=LOCAL_AGENT),
                    "client_tokens": {},
                }
            saved |= {"url": url, "local": True}
            if saved != configuration.read_saved():  # so that it starts again on a full disk
                configuration.save(saved)

        # A link is a credential, so only a private server's first start may leave one in a log.
        may_be_logged = is_first_start and not settings.MEMSEA_IS_EXPOSED
        if not admin.last_login and (may_be_logged or self.stdout.isatty()):
            sign_in = login_links.create(admin, settings.MEMSEA_PUBLIC_URL or url)
        else:
            sign_in = "run `memsea login-link`"
        self.stdout.write(
            f"Memsea {__version__} is serving at {url}\n"
            f"  State:   {settings.MEMSEA_HOME}\n"
            f"  Sign in: {sign_in}\n"
            f'  Next:    {_own_command()} add "We deploy on Tuesdays"\n'
        )
        self.stdout.flush()


def _own_command() -> str:
    """How to call this installation from another terminal."""
    program = Path(sys.executable).with_name("memsea")
    return "memsea" if shutil.which("memsea") else shlex.quote(str(program))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port} ({error}). Try --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
