"""This process's embedding model: loaded in the background while keyword search answers."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Literal, NamedTuple

from django.conf import settings

from infra import traffic
from infra.runtime import runtime
from memory.embedding.calibration import Calibration, calibrate
from memory.embedding.encoder import Encoder, ModelUnavailable
from memory.embedding.runtime.loading import NOT_INSTALLED, load_encoder, semantic_installed

logger = logging.getLogger(__name__)

State = Literal["ready", "loading", "off", "failed"]
Mode = Literal["hybrid", "keyword"]

FIRST_RETRY_SECONDS = 10
LONGEST_RETRY_SECONDS = 600
_LOADING = "Search is by keyword only until the model has loaded."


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


class ModelState:
    def __init__(self) -> None:
        self.status = _initial_status()
        # Set once the model is off, is ready or has failed for the first time.
        self.tried_loading = threading.Event()


def status() -> Status:
    return runtime[ModelState].status


def set_status(new: Status) -> None:
    runtime[ModelState].status = new


def start_loading(on_ready: Callable[[], None]) -> None:
    if status().state == "off":
        logger.info(status().detail)
        runtime[ModelState].tried_loading.set()
        return
    threading.Thread(target=load_with_retries, args=[on_ready], name="model", daemon=True).start()


def load() -> None:
    encoder = load_encoder(settings.MEMSEA_MODEL, _report_progress, traffic.is_busy)
    set_status(Status("ready", model=Model(encoder, calibrate(encoder))))


def _initial_status() -> Status:
    if settings.MEMSEA_MODEL.lower() == "off":
        return Status("off", "Search is by keyword only. Unset MEMSEA_MODEL to search by meaning.")
    if not semantic_installed():
        return Status("off", f"Search is by keyword only. {NOT_INSTALLED}")
    return Status("loading", _LOADING)


def _report_progress(message: str) -> None:
    set_status(Status("loading", f"{_LOADING} {message}"))
    logger.info(message)


def load_with_retries(on_ready: Callable[[], None]) -> None:
    pause = FIRST_RETRY_SECONDS
    while True:
        try:
            load()
        except Exception as error:
            expected = isinstance(error, ModelUnavailable)
            cause = str(error) if expected else "The model failed to load; the log says why."
            set_status(Status("failed", f"Search is by keyword only. {cause}"))
            logger.error(status().detail, exc_info=not expected)
            runtime[ModelState].tried_loading.set()
            if not getattr(error, "retryable", False):
                return
            time.sleep(pause)
            pause = min(pause * 2, LONGEST_RETRY_SECONDS)
        else:
            logger.info("The model is ready: search is by keyword and by meaning.")
            runtime[ModelState].tried_loading.set()
            on_ready()
            return
