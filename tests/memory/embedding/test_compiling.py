import numpy as np
import onnx
import pytest
import torch

from memory.embedding.compile import compiler, samples
from memory.embedding.manifest import GRAPH_FILE, Manifest, is_prepared
from memory.embedding.runtime.backends import open_sentence_transformer
from memory.embedding.runtime.prepared_encoder import PreparedEncoder, normalise_rows

from .tiny_models import save_model

TEXTS = [
    "a <|endoftext|> b",
    "周五不要发布",
    "The meeting moved to the third floor, next to the kitchen.",
]


def compile_and_compare(source, folder):
    folder.mkdir()
    compiler.compile_model(source, folder, print)
    assert is_prepared(folder)
    encoder, original = PreparedEncoder(folder), open_sentence_transformer(source)
    queries = [encoder.encode_query(text) for text in TEXTS]
    cards = np.vstack(encoder.encode_cards(TEXTS))
    np.testing.assert_allclose(queries, normalise_rows(original.encode_query(TEXTS)), atol=0.02)
    np.testing.assert_allclose(cards, normalise_rows(original.encode_document(TEXTS)), atol=0.02)
    assert len(encoder.encode_cards([" ".join(samples.CALIBRATION)])[0]) > 1
    return Manifest.read(folder).runtime


@pytest.mark.parametrize("architecture", ["bert", "modernbert"])
def test_the_quantised_model_matches_the_original(architecture, tmp_path):
    source = save_model(tmp_path / "source", architecture=architecture)
    assert compile_and_compare(source, tmp_path / "out") == "onnx-int8"


@pytest.mark.parametrize(
    ("settings", "fused"),
    [({}, True), ({"hidden_activation": "silu"}, True), ({"hidden_activation": "relu"}, False)],
)
def test_modern_bert_is_fused_where_that_is_accurate(settings, fused, tmp_path, monkeypatch):
    # Untrained, the first token's vector hardly depends on the text, so rounding looms large.
    monkeypatch.setattr(compiler, "INT8_TOLERANCE", 0.2)
    source = save_model(tmp_path / "source", architecture="modernbert", plain=True, **settings)
    assert compile_and_compare(source, tmp_path / "out") == "onnx-int8"
    operators = {node.op_type for node in onnx.load(tmp_path / "out" / GRAPH_FILE).graph.node}
    assert ("MultiHeadAttention" in operators) == fused


def test_an_inaccurate_quantisation_falls_back_to_floats(tiny_source, tmp_path, monkeypatch):
    monkeypatch.setattr("memory.embedding.compile.quantising.LEVELS", 2)
    assert compile_and_compare(tiny_source, tmp_path / "out") == "onnx-float32"


def test_a_failed_quantisation_falls_back_to_floats(tiny_source, tmp_path, monkeypatch):
    monkeypatch.setattr("memory.embedding.compile.graph_writer.RUNTIME_DOMAIN", "unknown")
    assert compile_and_compare(tiny_source, tmp_path / "out") == "onnx-float32"


def test_an_inaccurate_export_falls_back_to_the_original(tmp_path):
    # The graph cannot leave the prompt out of the mean.
    source = save_model(tmp_path / "source", include_prompt=False)
    assert compile_and_compare(source, tmp_path / "out") == "sentence-transformers"


def test_a_failed_export_falls_back_to_the_original(tiny_source, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise RuntimeError("unsupported operator")

    monkeypatch.setattr(torch.onnx, "export", refuse)
    assert compile_and_compare(tiny_source, tmp_path / "out") == "sentence-transformers"


def test_weights_cannot_overflow_16_bit_sums(tiny_prepared):
    graph = onnx.load(tiny_prepared / GRAPH_FILE).graph
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    layers = [node for node in graph.node if node.op_type == "MatMulIntegerToFloat"]
    assert layers
    for layer in layers:
        weights = constants[layer.input[1]].astype(int)
        assert 255 * np.abs(weights[0::2] + weights[1::2]).max() < 2**15
