"""Finds a model in the cache, and has a child process prepare it if it is not there."""

import hashlib
import logging
import os
import re
import subprocess
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from platformdirs import user_cache_path

from memory.embedding import messages
from memory.embedding.encoder import Encoder, ModelUnavailable
from memory.embedding.manifest import FORMAT_VERSION, PIPELINE_VERSION, is_prepared
from memory.embedding.model_files import space_of

logger = logging.getLogger(__name__)

SEMANTIC_PACKAGES = ("onnx", "onnxruntime", "sentence_transformers", "tokenizers")
NOT_INSTALLED = 'To search by meaning, run pip install ".[semantic]" in your copy of Memsea.'
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
# The libraries read these as they load, here and in the child.
LIBRARY_SETTINGS = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "TOKENIZERS_PARALLELISM": "false",
}


def semantic_installed() -> bool:
    return all(map(find_spec, SEMANTIC_PACKAGES))


def load_encoder(
    model: str,
    report: Callable[[str], None] = lambda line: None,
    is_busy: Callable[[], bool] = lambda: False,
) -> Encoder:
    """Load a model by hub name or folder, preparing it on first use. Raises ModelUnavailable."""
    if not semantic_installed():
        raise ModelUnavailable(NOT_INSTALLED)
    os.environ.update(LIBRARY_SETTINGS)
    try:
        source, folder = locate_model(model)
        if not is_prepared(folder):
            _prepare_in_child(source, folder, report)
    except OSError as error:
        raise messages.file_error(error) from error

    try:
        from memory.embedding.runtime.prepared_encoder import PreparedEncoder

        return PreparedEncoder(folder, is_busy)
    except ImportError as error:
        raise messages.import_error(error) from error
    except Exception as error:  # ONNX Runtime and tokenizers have no narrower common type.
        raise ModelUnavailable(
            f"The prepared copy of {model} does not load ({messages.summarise(error)}). "
            f"Delete {folder} and restart to prepare it again."
        ) from error


def locate_model(model: str) -> tuple[str, Path]:
    """Return the model's hub name or absolute path, and the folder of its prepared copy."""
    models = user_cache_path("memsea") / "models"
    path = Path(os.path.expanduser(model))  # noqa: PTH111 (pathlib raises on an unknown user)
    if (path / "modules.json").is_file() or (path / "config.json").is_file():
        return str(path.resolve()), models / f"folder-{space_of(path)}-f{FORMAT_VERSION}"
    if not HUB_NAME.fullmatch(model):
        raise ModelUnavailable(
            f"{messages.hide_credentials(model)!r} is neither a hub name nor a folder with a "
            "model in it. Set MEMSEA_MODEL to a sentence-transformers model, or to off."
        )
    digest = hashlib.sha256(model.encode()).hexdigest()[:8]
    name = model.rpartition("/")[2]
    return model, models / f"{name}-v{PIPELINE_VERSION}-{digest}-f{FORMAT_VERSION}"


def _prepare_in_child(source: str, folder: Path, report: Callable[[str], None]) -> None:
    failure = None
    # The child exits when its standard input closes, which happens however this process ends.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "memory.embedding.compile.process", source, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as child:
        for line in child.stdout or ():
            match messages.parse(line):
                case messages.Progress(text):
                    report(text)
                case messages.Failure(text, retryable):
                    failure = ModelUnavailable(text, retryable=retryable)
                case _ if line.strip():
                    logger.debug(messages.hide_credentials(line.decode(errors="replace").rstrip()))
        child.wait()
    if not is_prepared(folder):
        raise failure or ModelUnavailable(
            f"Preparing {source} stopped with exit code {child.returncode}. "
            "Check that about 2.5 GB of memory is free, then restart."
        )
