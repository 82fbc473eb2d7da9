"""Traces a sentence-transformers model, with its pooling, into an ONNX graph."""

import shutil
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from sentence_transformers import SentenceTransformer

from memory.embedding.compile.graph_writer import OPSET
from memory.embedding.manifest import GRAPH_FILE, WEIGHTS_FILE


class _Unpadded(torch.nn.Module):
    """The model without an attention mask, which unpadded inputs do not need."""

    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.model({"input_ids": input_ids})["sentence_embedding"]


def export_graph(model: SentenceTransformer, example: list[int], folder: Path) -> Path:
    """Trace the model. The example must be long, or the trace may lack the local-attention mask."""
    with (
        TemporaryDirectory(dir=folder.parent) as scratch,  # A model over 2 GB takes many files.
        warnings.catch_warnings(action="ignore"),  # The tracer's doubts are settled by the check.
        torch.no_grad(),
    ):
        traced = Path(scratch, GRAPH_FILE)
        torch.onnx.export(
            _Unpadded(model).eval(),
            (torch.tensor([example, example]),),
            str(traced),
            input_names=["input_ids"],
            output_names=["vectors"],
            dynamic_axes={"input_ids": {0: "batch", 1: "tokens"}, "vectors": {0: "batch"}},
            opset_version=OPSET,
            dynamo=False,
        )
        return save_graph(onnx.load(traced), folder)


def save_graph(model: onnx.ModelProto, folder: Path) -> Path:
    """Save with a separate weights file, which ONNX Runtime maps so that rows load on demand."""
    folder.mkdir()
    onnx.save(model, folder / GRAPH_FILE, save_as_external_data=True, location=WEIGHTS_FILE)
    # onnx makes it private, but a cache may be prepared by one user and served by another.
    shutil.copymode(folder / GRAPH_FILE, folder / WEIGHTS_FILE)
    return folder / GRAPH_FILE
