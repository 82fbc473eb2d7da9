"""Rewrites a float graph to multiply 8-bit integers, with little change to its vectors.

ONNX Runtime's own quantiser gives a whole batch one scale. Transformers put huge values in a few
tokens and channels, which then round everything else away. Here every token has its own scale,
and outlying channels are first evened out against the weights (SmoothQuant, Xiao et al. 2023).
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from memory.embedding.networks import open_session

RUNTIME_DOMAIN = "com.microsoft"
LEVELS = 127
TINY = 1e-8


def quantise(graph_file: Path, calibration: Sequence[list[int]]) -> onnx.ModelProto:
    model = onnx.load(graph_file)
    graph = model.graph
    matrices = {tensor.name: tensor for tensor in graph.initializer if len(tensor.dims) == 2}

    def is_linear(node: onnx.NodeProto) -> bool:
        return node.op_type == "MatMul" and node.input[1] in matrices

    def is_token_lookup(node: onnx.NodeProto) -> bool:
        return node.op_type == "Gather" and node.input[0] in matrices and "input_ids" in node.input

    # Layers that read the same activation, such as query, key and value, share its rounding.
    layers: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for node in filter(is_linear, graph.node):
        layers[node.input[0]][node.output[0]] = numpy_helper.to_array(matrices[node.input[1]])
    channel_sizes = _measure_channels(graph_file, list(layers), calibration)

    writer = _GraphWriter()
    for node in graph.node:
        if is_token_lookup(node):
            _write_lookup(writer, numpy_helper.to_array(matrices[node.input[0]]), node.output[0])
        elif not is_linear(node):
            writer.nodes.append(node)
        elif (activation := node.input[0]) in layers:
            _write_layers(writer, activation, channel_sizes[activation], layers.pop(activation))

    used = {name for node in writer.nodes for name in node.input}
    constants = [tensor for tensor in graph.initializer if tensor.name in used] + writer.constants
    return helper.make_model(
        helper.make_graph(writer.nodes, graph.name, graph.input, graph.output, constants),
        ir_version=model.ir_version,
        opset_imports=[*model.opset_import, helper.make_opsetid(RUNTIME_DOMAIN, 1)],
    )


def _measure_channels(
    graph_file: Path, activations: list[str], calibration: Sequence[list[int]]
) -> dict[str, np.ndarray]:
    """The typical size of each activation's channels, relative to the largest in their token."""
    probe = onnx.load(graph_file, load_external_data=False)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in activations)
    probe_file = graph_file.with_stem("probe")
    onnx.save(probe, probe_file)
    session = open_session(probe_file)
    probe_file.unlink()

    squares = defaultdict(list)
    for ids in calibration:
        outputs = session.run(activations, {"input_ids": np.array([ids], dtype=np.int64)})
        for name, output in zip(activations, outputs, strict=False):
            tokens = output.reshape(-1, output.shape[-1])
            relative = tokens / (np.abs(tokens).max(axis=1, keepdims=True) + TINY)
            squares[name].append(np.square(relative).mean(axis=0))
    return {name: np.sqrt(np.mean(means, axis=0)) for name, means in squares.items()}


class _GraphWriter:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._names = (f"int8/{number}" for number in count())

    def constant(self, value: np.ndarray | np.generic) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), next(self._names)))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or next(self._names)
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def _write_layers(
    writer: _GraphWriter, activation: str, channel_sizes: np.ndarray, layers: dict[str, np.ndarray]
) -> None:
    weight_sizes = np.sqrt(np.square(np.hstack(list(layers.values()))).mean(axis=1))
    smoothing = np.sqrt(_floored(channel_sizes) / _floored(weight_sizes))

    smooth = writer.node("Mul", activation, writer.constant(1 / smoothing))
    peaks = writer.node("ReduceMax", writer.node("Abs", smooth), axes=[-1])
    step, zero = writer.constant(np.float32(1 / LEVELS)), writer.constant(np.uint8(128))
    rounded = writer.node("QuantizeLinear", writer.node("Div", smooth, peaks), step, zero)

    for output, weights in layers.items():
        integers, scales = _round_weights(weights * smoothing[:, None])
        inputs = rounded, writer.constant(integers), step, writer.constant(scales), zero
        product = writer.node("MatMulIntegerToFloat", *inputs, domain=RUNTIME_DOMAIN)
        writer.node("Mul", product, peaks, output=output)


def _write_lookup(writer: _GraphWriter, table: np.ndarray, output: str) -> None:
    integers, scales = _round(table, peaks=np.abs(table).max(axis=1, keepdims=True))
    rows = writer.node("Gather", writer.constant(integers), "input_ids")
    row_scales = writer.node("Gather", writer.constant(scales), "input_ids")
    floats = writer.node("Cast", rows, to=onnx.TensorProto.FLOAT)
    writer.node("Mul", floats, row_scales, output=output)


def _floored(sizes: np.ndarray) -> np.ndarray:
    """A channel that was silent in the samples may speak later, so it is not amplified much."""
    return np.maximum(sizes, np.median(sizes) / 4 + TINY)


def _round_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Without VNNI, x86 adds neighbouring products in 16 bits. Keeping the sum of each pair of
    # weights within 8 bits rules out overflow, so every processor does the same arithmetic.
    pair_sums = np.add.reduceat(weights, range(0, len(weights), 2))
    return _round(weights, peaks=np.abs(np.vstack([weights, pair_sums])).max(axis=0))


def _round(matrix: np.ndarray, peaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = peaks / LEVELS + TINY
    return np.rint(matrix / scales).astype(np.int8), scales
