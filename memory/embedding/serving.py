"""Encodes text with a prepared model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from memory.embedding.manifest import GRAPH_FILE, TOKENIZER_FILE, Manifest


class PreparedEncoder:
    def __init__(self, folder: Path) -> None:
        manifest = Manifest.read(folder)
        self.folder, self.space, self.dimensions = folder, manifest.space, manifest.dimensions
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(256, stride=32)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options)

    def encode_query(self, text: str) -> np.ndarray:
        return self._embed(self._tokenizer.encode(text[:4000]).ids)

    def encode_cards(self, texts: Sequence[str]) -> list[np.ndarray]:
        return [
            np.stack([self._embed(chunk.ids) for chunk in (first, *first.overflowing)])
            for first in map(self._tokenizer.encode, texts)
        ]

    def _embed(self, ids: list[int]) -> np.ndarray:
        return self._session.run(None, {"input_ids": np.array([ids])})[0][0]
