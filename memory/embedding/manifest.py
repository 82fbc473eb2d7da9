"""The contents of a prepared model's folder."""

from pathlib import Path
from typing import Literal, Self

import msgspec

# Raise this when a change moves the vectors: it is part of every space and folder name, so
# models are prepared again and cards are embedded again.
PIPELINE_VERSION = 1
# Raise this when models should be prepared again, but their vectors stay comparable.
FORMAT_VERSION = 2

MANIFEST_FILE = "manifest.json"
TOKENIZER_FILE = "tokenizer.json"
GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.data"
ORIGINAL_FOLDER = "original"

Runtime = Literal["onnx-int8", "onnx-float32", "sentence-transformers"]


class InputFormat(msgspec.Struct, frozen=True, kw_only=True):
    """How text becomes the model's input."""

    window: int
    query_prompt: str
    document_prompt: str


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    space: str
    runtime: Runtime
    dimensions: int
    input_format: InputFormat
    file_sizes: dict[str, int]

    @classmethod
    def read(cls, folder: Path) -> Self:
        return msgspec.json.decode((folder / MANIFEST_FILE).read_bytes(), type=cls)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(self)))


def is_prepared(folder: Path) -> bool:
    """Whether the folder holds a whole model. A cache cleaner or a power cut may leave a part."""
    try:
        sizes = Manifest.read(folder).file_sizes
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, msgspec.DecodeError):
        return False
