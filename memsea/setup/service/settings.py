"""The service's port and environment. They are kept in the home, as they may hold passwords."""

import json
import os
from pathlib import Path
from typing import NamedTuple, Self

from memsea.client.configuration import DEFAULT_PORT
from memsea.core.errors import InvalidInput
from memsea.home import home, write_private

_CLIENT_VARIABLES = {"MEMSEA_HOME", "MEMSEA_URL", "MEMSEA_TOKEN", "MEMSEA_PROJECT"}
# What decides where the model comes from and where it is kept.
_MODEL_VARIABLES = {
    *("HF_ENDPOINT", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "XDG_CACHE_HOME"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE"),
}


class ServiceSettings(NamedTuple):
    port: int = DEFAULT_PORT
    environment: dict[str, str] = {}

    @classmethod
    def load(cls) -> Self:
        try:
            return cls(**json.loads(settings_path().read_text(encoding="utf-8-sig")))
        except FileNotFoundError:
            return cls()
        except (OSError, TypeError, ValueError) as error:
            raise InvalidInput(f"{settings_path()} cannot be read: {error}") from None

    def save(self) -> None:
        write_private(settings_path(), json.dumps(self._asdict(), indent=2) + "\n")

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def server_variables() -> dict[str, str]:
    """Return the server's environment variables, which a service would not inherit."""
    return {
        name: value
        for name, value in os.environ.items()
        if name.upper() in _MODEL_VARIABLES
        or (name.startswith("MEMSEA_") and name not in _CLIENT_VARIABLES)
    }


def settings_path() -> Path:
    return home() / "service.json"


def log_path() -> Path:
    return home() / "server.log"
