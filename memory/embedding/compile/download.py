"""Fetches a model from the hub. Its client honours HF_ENDPOINT, HF_TOKEN and proxy settings."""

import errno
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import errors

from memory.embedding.encoder import ModelUnavailable
from memory.embedding.messages import hide_credentials, summarise
from memory.embedding.model_files import files_in, has_weights, needed_files

RETRY_PAUSES = (1, 3)
TIMEOUT_SECONDS = 10
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)


def download(name: str, folder: Path, report: Callable[[str], None]) -> Path:
    """Return a folder with the model's files: `folder`, or the hub's own cache when offline."""
    report(f"Downloading {name}")
    pauses = iter(RETRY_PAUSES)
    while True:
        try:
            return _fetch(name, folder, report)
        except Exception as error:  # The hub's client passes on those of several transports.
            if isinstance(error, OSError) and error.errno in DISK_ERRORS:
                raise
            if cached := _in_hub_cache(name):
                return cached
            failure = _explain(name, error)
            if not failure.retryable or (pause := next(pauses, None)) is None:
                raise failure from error
            time.sleep(pause)
            report(f"Downloading {name}: trying again ({summarise(error)})")


def _fetch(name: str, folder: Path, report: Callable[[str], None]) -> Path:
    listing = hub.model_info(name, timeout=TIMEOUT_SECONDS)
    files = needed_files(file.rfilename for file in listing.siblings or ())
    if not has_weights(files):
        raise ModelUnavailable(
            f"{name} has no safetensors or PyTorch weights. "
            "Set MEMSEA_MODEL to a sentence-transformers model."
        )
    urls = (hub.hf_hub_url(name, file, revision=listing.sha) for file in files)
    total = sum(hub.get_hf_file_metadata(url, timeout=TIMEOUT_SECONDS).size or 0 for url in urls)

    # Finished files are kept between attempts. The client cannot resume those of a killed one.
    for leftover in folder.rglob("*.incomplete"):
        leftover.unlink()
    for outdated in set(files_in(folder)) - set(files):
        (folder / outdated).unlink()

    def fetch_files() -> None:
        for file in files:
            hub.hf_hub_download(name, file, revision=listing.sha, local_dir=folder)

    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(fetch_files)
        while wait([fetching], timeout=1).not_done:
            share = min(_bytes_in(folder) / max(total, 1), 1)
            report(f"Downloading {name}: {share:.0%} of {total / 1e6:.0f} MB")
        fetching.result()
    return folder


def _bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*.*"):
        with suppress(FileNotFoundError):  # Files are renamed as they finish.
            total += path.stat().st_size
    return total


def _in_hub_cache(name: str) -> Path | None:
    # Without modules.json the copy was made by another library, and lacks the pooling settings.
    with suppress(errors.HFValidationError):
        modules = hub.try_to_load_from_cache(name, "modules.json")
        if isinstance(modules, str) and has_weights(files_in(Path(modules).parent)):
            return Path(modules).parent
    return None


def _explain(name: str, error: Exception) -> ModelUnavailable:
    if isinstance(error, ModelUnavailable):
        return error
    endpoint = hide_credentials(hub.constants.ENDPOINT)
    refusals = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)
    if isinstance(error, errors.HFValidationError) or (
        isinstance(error, errors.HfHubHTTPError) and error.response.status_code in refusals
    ):
        return ModelUnavailable(
            f"{name} is neither a model's folder nor a model that {endpoint} offers. "
            "Check MEMSEA_MODEL, and set HF_TOKEN if the model is private or gated."
        )
    return ModelUnavailable(
        f"{name} could not be downloaded from {endpoint} ({summarise(error)}). Check the network, "
        "or set HF_ENDPOINT to a mirror, HTTPS_PROXY to a proxy or MEMSEA_MODEL to a folder.",
        retryable=True,
    )
