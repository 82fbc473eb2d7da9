"""System checks that stop an exposed server with unsafe settings. `check --deploy` runs them."""

import re
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.checks import Error, register

TAG = "memsea"
MIN_SECRET_LENGTH = 20
MIN_DISTINCT_CHARACTERS = 5

_PLACEHOLDER = re.compile(r"(change|replace).?(me|this)|placeholder|insecure|your.?secret", re.I)
_GENERATE = "Use the output of `openssl rand -hex 32`"


@register(TAG, deploy=True)
def check_exposed_server(**_: Any) -> Iterator[Error]:
    if not settings.MEMSEA_IS_EXPOSED:
        return
    if _is_guessable(settings.SECRET_KEY):
        yield Error(
            "MEMSEA_SECRET_KEY is short, repetitive or a placeholder.",
            hint=f"{_GENERATE}, the same in every process.",
            id="memsea.E001",
        )
    if settings.MEMSEA_METRICS_TOKEN and _is_guessable(settings.MEMSEA_METRICS_TOKEN):
        yield Error(
            "MEMSEA_METRICS_TOKEN is short, repetitive or a placeholder.",
            hint=f"{_GENERATE}.",
            id="memsea.E002",
        )
    if settings.MEMSEA_REDIS_URL and "MEMSEA_SECRET_KEY" in settings.MEMSEA_KEPT_IN_HOME:
        yield Error(
            "With Redis but no MEMSEA_SECRET_KEY, processes may reject each other's sessions.",
            hint="Set it in every process. To keep everyone signed in, use the contents of "
            f"{settings.MEMSEA_HOME / 'secret-key'}.",
            id="memsea.E003",
        )
    if settings.MEMSEA_REDIS_URL and "MEMSEA_DATABASE_URL" in settings.MEMSEA_KEPT_IN_HOME:
        yield Error(
            "With Redis but no MEMSEA_DATABASE_URL, each process may keep cards of its own.",
            hint="Set it to mysql://USER:PASSWORD@HOST/NAME, or on a single machine to "
            f"sqlite:///{settings.MEMSEA_HOME / 'memsea.sqlite3'}.",
            id="memsea.E004",
        )


def _is_guessable(secret: str) -> bool:
    is_poor = len(secret) < MIN_SECRET_LENGTH or len(set(secret)) < MIN_DISTINCT_CHARACTERS
    return is_poor or bool(_PLACEHOLDER.search(secret))
