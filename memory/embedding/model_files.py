"""Selects the needed files of a sentence-transformers model, and hashes them to name its space."""

import hashlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from memory.embedding.manifest import PIPELINE_VERSION

SETTINGS_SUFFIXES = (".json", ".txt", ".model", ".jinja")
UNUSED_FOLDER_PREFIXES = (".", "onnx", "openvino", "coreml", "checkpoint", "eval", "runs")


def needed_files(names: Iterable[str]) -> list[str]:
    """Keep the settings, the tokenizer and one copy of the weights."""
    paths = [path for path in map(PurePosixPath, names) if not _is_unused(path)]
    has_safetensors = {path.parent for path in paths if path.suffix == ".safetensors"}
    return sorted(
        str(path)
        for path in paths
        if path.suffix in (*SETTINGS_SUFFIXES, ".safetensors")
        or (path.match("pytorch_model*.bin") and path.parent not in has_safetensors)
    )


def _is_unused(path: PurePosixPath) -> bool:
    return path.name.startswith(".") or any(
        folder.startswith(UNUSED_FOLDER_PREFIXES) for folder in path.parent.parts
    )


def files_in(source: Path) -> list[str]:
    files = (path for path in source.rglob("*") if path.is_file())
    return needed_files(path.relative_to(source).as_posix() for path in files)


def has_weights(names: Iterable[str]) -> bool:
    return any(name.endswith((".safetensors", ".bin")) for name in names)


def space_of(source: Path) -> str:
    """Name the space by content, so that it follows the model and not its name or place."""
    digest = hashlib.sha256()
    for name in files_in(source):
        with (source / name).open("rb") as file:
            digest.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
    return f"v{PIPELINE_VERSION}-{digest.hexdigest()[:24]}"
