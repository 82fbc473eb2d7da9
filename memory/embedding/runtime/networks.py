"""The two ways to run a prepared model."""

import atexit
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import numpy as np
import onnxruntime

from memory.embedding.runtime.chunking import Chunk
from memory.embedding.runtime.race import Race

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

Role = Literal["query", "document"]

MAX_RUNS = 64
# Reading the weights takes about as long as computing this many tokens.
_FIXED_COST_IN_TOKENS = 20
_run_slots = threading.Semaphore(MAX_RUNS)


@atexit.register
def _finish_runs() -> None:
    """A daemon thread that leaves ONNX Runtime while Python is exiting aborts the process."""
    for _ in range(MAX_RUNS):
        _run_slots.acquire()


class Network(Protocol):
    def embed(self, chunks: Sequence[Chunk], role: Role) -> np.ndarray:
        """Return a vector for each chunk. The chunks have equal numbers of tokens."""
        ...


def open_session(graph: Path, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # With one, each call runs on its caller's thread, and no query waits behind a batch.
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # between calls
    # Memory plans are kept per input shape, and ours keep changing.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxNetwork:
    """A query that has the model to itself may use a second core."""

    def __init__(self, graph: Path) -> None:
        with _run_slots:
            self._session = open_session(graph)
            self._paired_session = open_session(graph, 2) if (os.cpu_count() or 1) > 1 else None
            # A session's first run is slow, and would lose it the race for a long while.
            for session in filter(None, [self._session, self._paired_session]):
                session.run(None, {"input_ids": np.zeros((1, _FIXED_COST_IN_TOKENS), np.int64)})
        self._running: set[int] = set()  # by thread
        self._race = Race()

    def embed(self, chunks: Sequence[Chunk], role: Role) -> np.ndarray:
        ids = np.array([chunk.ids for chunk in chunks], dtype=np.int64)
        is_alone = not self._running
        self._running.add(threading.get_ident())
        try:
            with _run_slots:
                if not (role == "query" and is_alone and self._paired_session):
                    return self._session.run(None, {"input_ids": ids})[0]
                with self._race.run(ids.size + _FIXED_COST_IN_TOKENS) as is_paired:
                    session = self._paired_session if is_paired else self._session
                    return session.run(None, {"input_ids": ids})[0]
        finally:
            self._running.discard(threading.get_ident())


def open_original(source: Path) -> "SentenceTransformer":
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


class OriginalNetwork:
    """Runs a model that would not export."""

    def __init__(self, model: "SentenceTransformer") -> None:
        self._encoders = {"query": model.encode_query, "document": model.encode_document}
        self._lock = threading.Lock()  # Its tokenizer is reconfigured by every call.

    def embed(self, chunks: Sequence[Chunk], role: Role) -> np.ndarray:
        texts = [chunk.text for chunk in chunks]
        with self._lock:
            return np.asarray(self._encoders[role](texts, show_progress_bar=False))
