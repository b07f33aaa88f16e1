"""Makes the prepared detector see many views on one canvas, each as if it were alone."""

import numpy as np
import onnx
from onnx import helper

from matching.vision.models.prepare.detector import STRIDES
from matching.vision.models.prepare.graphs import Graph, attributes, floats


def for_canvases(prepared: bytes) -> bytes:
    """It takes BGR bytes with the channels last, and a 1 or a 0 for each 32 px cell: whether a view is on it.

    Alone, a view is padded with zeros at every convolution that reaches past its edge. So here the empty
    cells are set to zero before each of those.
    """
    graph = Graph(prepared)
    pixels = graph.inputs[0].name
    nodes = [
        helper.make_node("Cast", ["canvas"], ["canvas/floats"], to=onnx.TensorProto.FLOAT),
        helper.make_node("Transpose", ["canvas/floats"], [pixels], perm=[0, 3, 1, 2]),
    ]
    masks = {STRIDES[-1]: "occupied"}
    for stride in (2, 4, *STRIDES[:-1]):
        factor = STRIDES[-1] / stride
        scales = graph.constant(f"occupied/{stride}/scales", np.array([1, 1, factor, factor], np.float32))
        masks[stride] = f"occupied/{stride}"
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        nodes.append(helper.make_node("Resize", ["occupied", "", scales], [masks[stride]], **nearest))
    strides = {pixels: 1}
    for node in graph.nodes:
        source, result = node.input[0], node.output[0]
        stride = strides[source]
        if node.op_type == "Conv" and source != pixels and graph.weights[node.input[1]].shape[-1] > 1:
            node.input[0] = f"{result}/masked"
            nodes.append(helper.make_node("Mul", [source, masks[stride]], [node.input[0]]))
        step = attributes(node).get("strides", [1])[0]
        strides[result] = stride // 2 if node.op_type == "Resize" else stride * step
        nodes.append(node)
    graph.nodes = nodes
    graph.inputs = [
        helper.make_tensor_value_info("canvas", onnx.TensorProto.UINT8, ["batch", "height", "width", 3]),
        floats("occupied", ["batch", 1, "rows", "columns"]),
    ]
    return graph.to_bytes()
