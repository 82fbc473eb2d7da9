"""The contents of a prepared model's folder."""

from pathlib import Path
from typing import Literal, Self

import msgspec

# Raise this when a change moves the vectors or the folder's layout: it is part of every space
# and folder name, so models are prepared again and cards are embedded again.
PIPELINE_VERSION = 0

MANIFEST_FILE = "manifest.json"
TOKENIZER_FILE = "tokenizer.json"
GRAPH_FILE = "model.onnx"
ORIGINAL_FOLDER = "original"

Runtime = Literal["onnx-int8", "onnx-float32", "sentence-transformers"]


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    space: str
    runtime: Runtime
    dimensions: int
    max_tokens: int
    query_prompt: str
    document_prompt: str

    @classmethod
    def read(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / MANIFEST_FILE).read_bytes(), type=cls)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_bytes(msgspec.json.encode(self))
