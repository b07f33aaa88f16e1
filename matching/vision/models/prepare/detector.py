"""Prepares YuNet."""

from typing import Any

import numpy as np
import onnx
from onnx import helper

from matching.vision.models.prepare.graphs import Graph, floats

STRIDES = (8, 16, 32)
HEADS = ("cls", "obj", "bbox", "kps")
# Two logits, a box and five points.
CELL_VALUES = 16


def prepare(content: bytes) -> bytes:
    """A model that takes BGR pictures whose sides are multiples of 32, and gives a grid for each stride.

    The published model has four narrow heads for each stride. Side by side they cost as much as one.
    """
    graph = Graph(content)
    producers = {node.output[0]: node for node in graph.nodes}

    def last_convolution(name: str) -> onnx.NodeProto:
        node = producers[name]
        return node if node.op_type == "Conv" else last_convolution(node.input[0])

    graph.inputs = [floats(graph.inputs[0].name, ["batch", 3, "height", "width"])]
    graph.outputs = []
    for stride in STRIDES:
        spatial = [last_convolution(f"{head}_{stride}") for head in HEADS]
        mixing = [producers[layer.input[0]] for layer in spatial]
        mixed = _side_by_side(graph, mixing, mixing[0].input[0], f"mixed_{stride}")
        cells = _side_by_side(graph, spatial, mixed, f"cells_{stride}", group=CELL_VALUES, pads=[1] * 4)
        graph.outputs.append(floats(cells, ["batch", CELL_VALUES, f"rows_{stride}", f"columns_{stride}"]))
    return graph.to_bytes()


def _side_by_side(graph: Graph, layers: list[onnx.NodeProto], source: str, name: str, **options: Any) -> str:
    joined = [
        graph.constant(
            f"{name}/{part}", np.concatenate([graph.weights[layer.input[index]] for layer in layers])
        )
        for index, part in ((1, "weights"), (2, "bias"))
    ]
    graph.nodes.append(helper.make_node("Conv", [source, *joined], [name], **options))
    return name
