"""Moves an embedder's large matrix products to 8-bit integers, which a CPU multiplies twice as fast.

Activations are scaled afresh for each face, so no sample of faces is needed, and everything between
the products stays in floats.
"""

from collections import defaultdict

import numpy as np
import onnx
from onnx import helper

from matching.vision.models.prepare.graphs import Graph, attributes

# In a narrower layer, changing the layout costs what the integers save.
MIN_CHANNELS = 256
# AVX2 adds pairs of products in 16 bits, which weights of a full 8 bits would overflow.
WEIGHT_RANGE = 63


def use_integer_products(graph: Graph) -> None:
    """Replaces dense layers, and pointwise convolutions with the normalisation and PRelu after them."""
    readers = defaultdict(list)
    for node in graph.nodes:
        for name in node.input:
            readers[name].append(node)

    def only_reader(name: str, kind: str) -> onnx.NodeProto | None:
        return readers[name][0] if [node.op_type for node in readers[name]] == [kind] else None

    nodes, absorbed = [], set[str]()
    for node in graph.nodes:
        if node.output[0] in absorbed:
            continue
        if _is_wide_product(graph, node):
            if node.op_type == "Gemm":
                nodes.append(_product(graph, node, None, node.input[0], node.output[0]))
                continue
            norm = only_reader(node.output[0], "BatchNormalization")
            prelu = only_reader((norm or node).output[0], "PRelu")
            if prelu and graph.weights[prelu.input[1]].max() <= 1:
                nodes += _pointwise_block(graph, node, norm, prelu)
                absorbed |= {prelu.output[0], (norm or node).output[0]}
                continue
        nodes.append(node)
    graph.nodes = nodes
    graph.model.opset_import.append(helper.make_opsetid("com.microsoft", 1))


def _is_wide_product(graph: Graph, node: onnx.NodeProto) -> bool:
    if node.op_type not in ("Conv", "Gemm") or not all(name in graph.weights for name in node.input[1:]):
        return False
    matrix, options = graph.weights[node.input[1]], attributes(node)
    if node.op_type == "Gemm":
        plain = {"alpha": 1, "beta": 1, "transA": 0, "transB": 0} | options
        simple = plain == {"alpha": 1, "beta": 1, "transA": 0, "transB": 1}
    else:
        dense = options.get("group", 1) == 1 and set(options.get("strides", [1])) == {1}
        simple = dense and matrix.shape[2:] == (1, 1) and not any(options.get("pads", []))
    return simple and matrix.shape[1] >= MIN_CHANNELS


def _pointwise_block(
    graph: Graph, convolution: onnx.NodeProto, norm: onnx.NodeProto | None, prelu: onnx.NodeProto
) -> list[onnx.NodeProto]:
    """With the channels last a pointwise convolution is one product, and `max(x, a*x)` is PRelu."""
    y = prelu.output[0]
    slope = graph.constant(f"{y}/slope", graph.weights[prelu.input[1]].ravel())
    return [
        helper.make_node("Transpose", [convolution.input[0]], [f"{y}/in"], perm=[0, 2, 3, 1]),
        _product(graph, convolution, norm, f"{y}/in", f"{y}/product"),
        helper.make_node("Mul", [f"{y}/product", slope], [f"{y}/sloped"]),
        helper.make_node("Max", [f"{y}/product", f"{y}/sloped"], [f"{y}/out"]),
        helper.make_node("Transpose", [f"{y}/out"], [y], perm=[0, 3, 1, 2]),
    ]


def _product(
    graph: Graph, layer: onnx.NodeProto, norm: onnx.NodeProto | None, source: str, result: str
) -> onnx.NodeProto:
    matrix = graph.weights[layer.input[1]]
    matrix = matrix.reshape(len(matrix), -1).T
    bias = graph.weights[layer.input[2]] if len(layer.input) > 2 else np.zeros(matrix.shape[1], np.float32)
    if norm:
        gain, shift, mean, variance = (graph.weights[name] for name in norm.input[1:])
        factor = gain / np.sqrt(variance + attributes(norm).get("epsilon", 1e-5))
        matrix, bias = matrix * factor, (bias - mean) * factor + shift
    scale = np.abs(matrix).max(axis=0).clip(min=1e-12) / WEIGHT_RANGE
    inputs = [
        source,
        graph.constant(f"{result}/weights", np.rint(matrix / scale).astype(np.int8)),
        graph.constant(f"{result}/scale", scale),
        "",
        graph.constant(f"{result}/bias", bias),
    ]
    return helper.make_node("DynamicQuantizeMatMul", inputs, [result], domain="com.microsoft")
