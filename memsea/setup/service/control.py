"""Installs, removes and inspects the service that runs the local server."""

import socket
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from memsea.client.configuration import ServerConfig, read_saved
from memsea.client.transport.api import Api
from memsea.core.errors import InvalidInput, MemseaError, Unavailable
from memsea.core.types import Json
from memsea.setup.service.managers import STOP_SECONDS, ServiceManager
from memsea.setup.service.settings import ServiceSettings, log_path, server_variables, settings_path

START_SECONDS = 45


def settings_for(port: int | None) -> ServiceSettings:
    """Installing again keeps the earlier port and variables, unless new ones are given."""
    earlier, saved = ServiceSettings.load(), read_saved()
    last_served = urlsplit(saved.get("url", "")).port if saved.get("local") else None
    port = port or (earlier.port if settings_path().exists() else last_served or earlier.port)
    if not 0 < port < 65536:
        raise InvalidInput("--port must be from 1 to 65535.")
    return ServiceSettings(port, earlier.environment | server_variables())


def install(manager: ServiceManager, settings: ServiceSettings) -> None:
    """Returns once the server answers."""
    earlier_port = ServiceSettings.load().port
    is_registered = manager.is_registered()
    if not (is_registered and settings.port == earlier_port):
        _require_free(settings.port)
    if is_registered:
        manager.stop()
        _wait_until(lambda: not _is_taken(earlier_port), STOP_SECONDS)
        _require_free(settings.port)
    settings.save()
    manager.path.parent.mkdir(parents=True, exist_ok=True)
    manager.path.write_text(manager.definition(), encoding=manager.encoding)
    try:
        manager.start()
    except MemseaError as error:
        uninstall(manager)
        advice = "No service is installed. `memsea serve` runs without one."
        raise MemseaError(f"{error.message} {advice}") from None
    if not _wait_until(lambda: _answers(settings.url), START_SECONDS):
        raise Unavailable(
            f"The service is installed, but {settings.url} does not answer yet. See {log_path()}."
        )


def uninstall(manager: ServiceManager) -> bool:
    """Whether there was anything to remove. The cards stay."""
    was_there = manager.path.exists()
    if is_registered := manager.is_registered():
        manager.stop()
    manager.path.unlink(missing_ok=True)
    settings_path().unlink(missing_ok=True)
    return was_there or is_registered


def status(manager: ServiceManager) -> Json:
    url = ServiceSettings.load().url
    installed = manager.path.exists() and settings_path().exists()
    return {
        "installed": installed,
        "starts_at_login": installed and manager.is_registered(),
        "answering": installed and _answers(url),
        "url": url,
        "definition": str(manager.path),
        "log": str(log_path()),
    }


def health(config: ServerConfig) -> Json:
    """Asked without the token, as it is not yet known who listens there."""
    return Api(config._replace(token=""), 5).health()


def _answers(url: str) -> bool:
    with suppress(MemseaError):
        return bool(health(ServerConfig(url, "")))
    return False


def _require_free(port: int) -> None:
    if _is_taken(port):
        raise InvalidInput(
            f"Port {port} is in use. Stop `memsea serve` if it is running, or give --port."
        )


def _is_taken(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True
