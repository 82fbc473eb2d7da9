"""Runs a prepared model, on ONNX Runtime or else on sentence-transformers."""

import atexit
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np
import onnxruntime

from memory.embedding.runtime.chunking import Chunk

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Role = Literal["query", "document"]

MAX_RUNS = 64
_run_slots = threading.Semaphore(MAX_RUNS)


@atexit.register
def _finish_runs() -> None:
    """Wait for running calls: one that returns while Python is exiting aborts the process."""
    for _ in range(MAX_RUNS):
        _run_slots.acquire()


class Backend(Protocol):
    def embed(self, chunks: Sequence[Chunk], role: Role) -> np.ndarray:
        """Return a vector for each chunk. The chunks have equal numbers of tokens."""
        ...


def open_session(graph: Path, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # A thread that spins doubles a query's time when another program has a core.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Memory plans are kept per input shape, and ours keep changing.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxBackend:
    def __init__(self, graph: Path) -> None:
        with _run_slots:
            # Documents run on their callers' threads alone, so no query waits behind a batch.
            self._sessions = {"query": open_session(graph, 2), "document": open_session(graph)}

    def embed(self, chunks: Sequence[Chunk], role: Role) -> np.ndarray:
        ids = np.array([chunk.ids for chunk in chunks], dtype=np.int64)
        with _run_slots:
            return self._sessions[role].run(None, {"input_ids": ids})[0]


def open_sentence_transformer(source: Path) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(
        str(source),
        device="cpu",
        local_files_only=True,
        trust_remote_code=False,
        model_kwargs={"dtype": "float32", "attn_implementation": "eager"},
    )
    model.tokenizer.split_special_tokens = True
    return model.eval()


class SentenceTransformerBackend:
    """Runs a model that would not export."""

    def __init__(self, model: "SentenceTransformer") -> None:
        self._encoders = {"query": model.encode_query, "document": model.encode_document}
        self._lock = threading.Lock()  # Its tokenizer is reconfigured by every call.

    def embed(self, chunks: Sequence[Chunk], role: Role) -> np.ndarray:
        texts = [chunk.text for chunk in chunks]
        with self._lock:
            return np.asarray(self._encoders[role](texts, show_progress_bar=False))
