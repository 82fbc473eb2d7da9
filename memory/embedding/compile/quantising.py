"""Rewrites a float graph to multiply 8-bit integers, with little change to its vectors.

ONNX Runtime's own quantiser gives a whole batch one scale. Transformers put huge values in a few
tokens and channels, which then round everything else away. Here every token has its own scale,
and outlying channels are first evened out against the weights (SmoothQuant, Xiao et al. 2023).
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from memory.embedding.compile.graph_writer import GraphWriter
from memory.embedding.runtime.backends import open_session

LEVELS = 127
TINY = 1e-8
# Operators whose output channels scale with those of one input, and that input's position.
CHANNELWISE_OPERATORS = {"Mul": 1, "MultiHeadAttention": 2}


def quantise(graph_file: Path, calibration: Sequence[list[int]]) -> onnx.ModelProto:
    graph = onnx.load(graph_file).graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    matrices = {name for name, values in constants.items() if values.ndim == 2}

    def is_linear(node: onnx.NodeProto) -> bool:
        return node.op_type == "MatMul" and node.input[1] in matrices

    def is_token_lookup(node: onnx.NodeProto) -> bool:
        return node.op_type == "Gather" and node.input[0] in matrices and "input_ids" in node.input

    # Layers that read the same activation, such as query, key and value, share its rounding.
    layers: dict[str, list[onnx.NodeProto]] = defaultdict(list)
    for node in filter(is_linear, graph.node):
        layers[node.input[0]].append(node)
    smoothings = {
        activation: _smoothing(sizes, [constants[node.input[1]] for node in layers[activation]])
        for activation, sizes in _measure_channels(graph_file, list(layers), calibration).items()
    }
    folded = _fold_smoothings(graph, constants, layers, smoothings)

    writer = GraphWriter("int8")
    for node in graph.node:
        if is_token_lookup(node):
            _write_lookup(writer, constants[node.input[0]], node.output[0])
        elif not is_linear(node):
            writer.nodes.append(node)
        elif (activation := node.input[0]) in layers:
            smoothing = smoothings[activation]
            weights = {
                layer.output[0]: constants[layer.input[1]] * smoothing[:, None]
                for layer in layers.pop(activation)
            }
            if activation not in folded:
                activation = writer.node("Mul", activation, writer.constant(1 / smoothing))
            _write_layers(writer, activation, weights)

    kept = {name for node in writer.nodes for name in node.input} & constants.keys()
    writer.constants += [numpy_helper.from_array(constants[name], name) for name in sorted(kept)]
    return writer.model(graph.input, graph.output)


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


def _smoothing(channel_sizes: np.ndarray, weights: list[np.ndarray]) -> np.ndarray:
    weight_sizes = np.sqrt(np.square(np.hstack(weights)).mean(axis=1))
    return np.sqrt(_floored(channel_sizes) / _floored(weight_sizes))


def _fold_smoothings(
    graph: onnx.GraphProto,
    constants: dict[str, np.ndarray],
    layers: dict[str, list[onnx.NodeProto]],
    smoothings: dict[str, np.ndarray],
) -> set[str]:
    """Fold each smoothing into the weights before it, where safe. Return those activations."""
    producers = {name: node for node in graph.node for name in node.output}
    consumers = Counter(name for node in graph.node for name in node.input)
    folded = set()
    for activation, smoothing in smoothings.items():
        producer = producers[activation]
        if consumers[activation] > len(layers[activation]):
            continue
        if producer.op_type in CHANNELWISE_OPERATORS:
            source = producer.input[CHANNELWISE_OPERATORS[producer.op_type]]
            producer = producers.get(source, producer) if consumers[source] == 1 else producer
        weights = producer.input[1:]
        if producer.op_type in ("MatMul", "LayerNormalization") and all(
            name in constants and consumers[name] == 1 for name in weights
        ):
            constants.update({name: constants[name] / smoothing for name in weights})
            folded.add(activation)
    return folded


def _write_layers(writer: GraphWriter, activation: str, layers: dict[str, np.ndarray]) -> None:
    peaks = writer.node("ReduceMax", writer.node("Abs", activation), axes=[-1])
    step, zero = writer.constant(np.float32(1 / LEVELS)), writer.constant(np.uint8(128))
    rounded = writer.node("QuantizeLinear", writer.node("Div", activation, peaks), step, zero)

    for output, weights in layers.items():
        integers, scales = _round_weights(weights)
        inputs = rounded, writer.constant(integers), peaks, writer.constant(scales / LEVELS), zero
        writer.runtime_node("MatMulIntegerToFloat", *inputs, output=output)


def _write_lookup(writer: GraphWriter, table: np.ndarray, output: str) -> None:
    integers, scales = _round(table, peaks=np.abs(table).max(axis=1, keepdims=True))
    rows = writer.node("Gather", writer.constant(integers), "input_ids")
    row_scales = writer.node("Gather", writer.constant(scales), "input_ids")
    floats = writer.node("Cast", rows, to=onnx.TensorProto.FLOAT)
    writer.node("Mul", floats, row_scales, output=output)


def _floored(sizes: np.ndarray) -> np.ndarray:
    """Raise the smallest sizes: a channel near zero in the samples may be large for other text."""
    return np.maximum(sizes, np.median(sizes) / 4 + TINY)


def _round_weights(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    # Without VNNI, x86 adds neighbouring products in 16 bits. Keeping the sum of each pair of
    # weights within 8 bits rules out overflow, so every processor does the same arithmetic.
    pair_sums = np.add.reduceat(weights, range(0, len(weights), 2))
    return _round(weights, peaks=np.abs(np.vstack([weights, pair_sums])).max(axis=0))


def _round(matrix: np.ndarray, peaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = peaks / LEVELS + TINY
    return np.rint(matrix / scales).astype(np.int8), scales
