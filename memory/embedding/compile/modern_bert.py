"""Writes the default model's architecture with ONNX Runtime's fused operators.

A trace of it has a thousand small nodes, which take as long as its matrix products. This covers
ModernBERT without biases, read at its first token. Any other model fails here, or in the comparison
with the original, and is traced.
"""

from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper

from memory.embedding.compile.graph_writer import GraphWriter

ACTIVATIONS: dict[str, tuple[str, dict[str, float]]] = {
    "gelu": ("Gelu", {}),
    "silu": ("QuickGelu", {"alpha": 1.0}),
}


def write_modern_bert(backbone: Any, window: int) -> onnx.ModelProto:
    with torch.no_grad():
        writer = _Writer(backbone, window)
        writer.encoder()
    return writer.model(
        [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("vectors", onnx.TensorProto.FLOAT, ["batch", None])],
    )


class _Writer(GraphWriter):
    def __init__(self, backbone: Any, window: int) -> None:
        super().__init__("fused")
        self._backbone, self._config = backbone, backbone.config
        positions = torch.arange(window)
        # Each table repeats itself in its second half, which the operator does not want.
        self._rotations = {
            kind: [
                self._weights(table[0].chunk(2, dim=-1)[0])
                for table in backbone.rotary_emb(torch.zeros(1), positions[None], kind)
            ]
            for kind in dict.fromkeys(self._config.layer_types)
        }
        far = (positions - positions[:, None]).abs() > self._config.sliding_window
        mask = self._weights(far[None, None] * torch.finfo(torch.float32).min)
        length = self.node("Shape", "input_ids", start=1)
        self._local_mask = self._first(self._first(mask, 2, length), 3, length)

    def encoder(self) -> None:
        embeddings, layers = self._backbone.embeddings, self._backbone.layers
        tokens = self.node("Gather", self._weights(embeddings.tok_embeddings.weight), "input_ids")
        hidden = self._normalise(tokens, embeddings.norm)
        for layer in layers:
            hidden = self._attend(hidden, layer, first_token_only=layer is layers[-1])
            hidden = self._feed_forward(hidden, layer)
        self.node("Flatten", self._normalise(hidden, self._backbone.final_norm), output="vectors")

    def _attend(self, hidden: str, layer: Any, first_token_only: bool) -> str:
        kind = self._config.layer_types[layer.layer_idx]
        mask = self._local_mask if kind == "sliding_attention" else ""
        query_input = key_input = self._normalise(hidden, layer.attn_norm)
        if first_token_only:
            one = self._integers(1)
            hidden, query_input = self._first(hidden, 1, one), self._first(key_input, 1, one)
            mask = mask and self._first(mask, 2, one)

        def rotate(heads: str) -> str:
            start = self._integers(0)
            return self.runtime_node("RotaryEmbedding", heads, start, *self._rotations[kind])

        query, key, value = map(
            self._linear, (query_input, key_input, key_input), layer.attn.Wqkv.weight.chunk(3)
        )
        inputs = rotate(query), rotate(key), value, "", "", mask
        heads = self._config.num_attention_heads
        attended = self.runtime_node("MultiHeadAttention", *inputs, num_heads=heads)
        return self.node("Add", hidden, self._linear(attended, layer.attn.Wo.weight))

    def _feed_forward(self, hidden: str, layer: Any) -> str:
        normal = self._normalise(hidden, layer.mlp_norm)
        signal, gate = (self._linear(normal, half) for half in layer.mlp.Wi.weight.chunk(2))
        activation, attributes = ACTIVATIONS[self._config.hidden_activation]
        gated = self.node("Mul", self.runtime_node(activation, signal, **attributes), gate)
        return self.node("Add", hidden, self._linear(gated, layer.mlp.Wo.weight))

    def _normalise(self, hidden: str, norm: Any) -> str:
        if isinstance(norm, torch.nn.Identity):
            return hidden
        return self.node("LayerNormalization", hidden, self._weights(norm.weight), epsilon=norm.eps)

    def _linear(self, hidden: str, weights: torch.Tensor) -> str:
        return self.node("MatMul", hidden, self._weights(weights.T))

    def _first(self, values: str, axis: int, count: str) -> str:
        return self.node("Slice", values, self._integers(0), count, self._integers(axis))

    def _weights(self, tensor: torch.Tensor) -> str:
        return self.constant(tensor.detach().numpy())

    def _integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))
