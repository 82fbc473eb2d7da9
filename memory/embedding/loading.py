"""Finds a model in the cache, and has it prepared if it is not there."""

import os
from collections.abc import Callable
from importlib.util import find_spec

from platformdirs import user_cache_path

from memory.embedding.encoder import Encoder


def semantic_installed() -> bool:
    return all(map(find_spec, ("onnx", "onnxruntime", "sentence_transformers", "tokenizers")))


def load_encoder(model: str, report: Callable[[str], None] = lambda line: None) -> Encoder:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from memory.embedding.serving import PreparedEncoder

    return PreparedEncoder(user_cache_path("memsea") / "models" / "draft")
