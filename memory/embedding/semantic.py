"""This process's embedding model: loaded in the background while keyword search answers."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from django.conf import settings

from infra import traffic
from memory.embedding.calibration import Calibration, calibrate
from memory.embedding.encoder import Encoder, ModelUnavailable
from memory.embedding.runtime.loading import NOT_INSTALLED, load_encoder, semantic_installed

logger = logging.getLogger(__name__)

State = Literal["ready", "loading", "off", "failed"]
Mode = Literal["hybrid", "keyword"]

FIRST_RETRY_SECONDS = 10
LONGEST_RETRY_SECONDS = 600


class Model(NamedTuple):
    encoder: Encoder
    calibration: Calibration


class Status(NamedTuple):
    state: State
    detail: str = ""
    model: Model | None = None

    @property
    def mode(self) -> Mode:
        return "hybrid" if self.model else "keyword"


_status: Status | None = None
# Set once the model is off, is ready or has failed for the first time.
tried_loading = threading.Event()


def status() -> Status:
    global _status
    _status = _status or _initial_status()
    return _status


def start_loading(on_ready: Callable[[], None]) -> None:
    if status().state == "off":
        logger.info(status().detail)
        tried_loading.set()
        return
    threading.Thread(target=_keep_trying, args=[on_ready], name="model", daemon=True).start()


def load() -> None:
    global _status
    encoder = load_encoder(settings.MEMSEA_MODEL, _report_progress, traffic.is_busy)
    _status = Status("ready", model=Model(encoder, calibrate(encoder)))


def _initial_status() -> Status:
    if settings.MEMSEA_MODEL.lower() == "off":
        return Status("off", "Search is by keyword only. Unset MEMSEA_MODEL to search by meaning.")
    if not semantic_installed():
        return Status("off", f"Search is by keyword only. {NOT_INSTALLED}")
    return Status("loading", "Search is by keyword only until the model has loaded.")


def _report_progress(message: str) -> None:
    global _status
    _status = Status("loading", f"Search is by keyword only until the model has loaded. {message}")
    logger.info(message)


def _keep_trying(on_ready: Callable[[], None]) -> None:
    global _status
    pause = FIRST_RETRY_SECONDS
    while True:
        try:
            load()
        except Exception as error:
            expected = isinstance(error, ModelUnavailable)
            cause = str(error) if expected else "The model failed to load; the log says why."
            _status = Status("failed", f"Search is by keyword only. {cause}")
            logger.error(_status.detail, exc_info=not expected)
            tried_loading.set()
            if not getattr(error, "retryable", False):
                return
            time.sleep(pause)
            pause = min(pause * 2, LONGEST_RETRY_SECONDS)
        else:
            logger.info("The model is ready: search is by keyword and by meaning.")
            tried_loading.set()
            on_ready()
            return
