"""Checks and prepares an ArcFace-style embedder."""

from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper

from matching.vision.errors import InvalidModel
from matching.vision.models.manifest import ModelFile
from matching.vision.models.prepare.graphs import Graph, floats
from matching.vision.models.prepare.integers import use_integer_products

FACE_SHAPE = (3, 112, 112)
# Published face embedders give 128 to 1,024 numbers.
DIMENSIONS = range(32, 4097)
# The largest layer of a ResNet-100 embedder has under a million.
MAX_LAYER_VALUES = 64_000_000


@dataclass(frozen=True)
class Prepared:
    """Both models take a batch of BGR faces with values of 0 to 255."""

    for_cpu: bytes
    for_gpu: bytes
    dimension: int


def prepare(content: bytes, description: ModelFile) -> Prepared:
    graph = Graph(content)
    dimension = _checked_dimension(graph)
    _take_bgr_pixels(graph, description)
    for_gpu = graph.to_bytes()
    if description.integer_products:
        use_integer_products(graph)
    _expand_prelu(graph)
    return Prepared(graph.to_bytes(), for_gpu, dimension)


def _checked_dimension(graph: Graph) -> int:
    """Pins every axis, so that shape inference can bound the size of every layer."""
    if len(graph.inputs) != 1 or len(graph.outputs) != 1:
        raise InvalidModel("it must have one input and one output")
    tensor = graph.inputs[0].type.tensor_type
    axes = [axis.dim_value for axis in tensor.shape.dim[1:]]
    if len(axes) != 3 or any(0 < axis != wanted for axis, wanted in zip(axes, FACE_SHAPE, strict=True)):
        raise InvalidModel("its input must be batch × 3 × 112 × 112")
    if tensor.elem_type != onnx.TensorProto.FLOAT:
        raise InvalidModel("its input must be 32-bit floats")
    graph.inputs = [floats(graph.inputs[0].name, [1, *FACE_SHAPE])]
    graph.outputs[0].type.tensor_type.ClearField("shape")
    try:
        inferred = onnx.shape_inference.infer_shapes(graph.to_model(), strict_mode=True, data_prop=True).graph
    except onnx.shape_inference.InferenceError as error:
        raise InvalidModel(f"its shapes do not agree: {error}") from error
    if any(np.prod(_shape(layer), dtype=float) > MAX_LAYER_VALUES for layer in inferred.value_info):
        raise InvalidModel(f"it has a layer of over {MAX_LAYER_VALUES:,} values for one face")
    shape = _shape(inferred.output[0])
    if len(shape) != 2 or shape[1] not in DIMENSIONS:
        raise InvalidModel(f"it must give {DIMENSIONS[0]} to {DIMENSIONS[-1]} numbers a face, not {shape}")
    return shape[1]


def _shape(value: onnx.ValueInfoProto) -> list[int]:
    return [axis.dim_value for axis in value.type.tensor_type.shape.dim]


def _take_bgr_pixels(graph: Graph, description: ModelFile) -> None:
    order = np.array([2, 1, 0] if description.channels == "rgb" else [0, 1, 2], np.int64)
    mean, std = np.array(description.mean, np.float32), np.array(description.std, np.float32)
    graph.nodes[:0] = [
        helper.make_node("Gather", ["bgr/", graph.constant("bgr/order", order)], ["bgr/ordered"], axis=1),
        helper.make_node("Sub", ["bgr/ordered", graph.constant("bgr/mean", mean)], ["bgr/centred"]),
        helper.make_node("Div", ["bgr/centred", graph.constant("bgr/std", std)], [graph.inputs[0].name]),
    ]
    graph.inputs = [floats("bgr/", ["batch", *FACE_SHAPE])]


def _expand_prelu(graph: Graph) -> None:
    """On a CPU, PRelu leaves ONNX Runtime's fast blocked layout; `a*x + (1-a)*relu(x)` does not."""
    nodes = []
    for node in graph.nodes:
        if node.op_type != "PRelu" or node.input[1] not in graph.weights:
            nodes.append(node)
            continue
        (x, slope), y = node.input, node.output[0]
        rest = graph.constant(f"{y}/rest", 1 - graph.weights[slope])
        if graph.weights[rest].min() >= 0:
            # In this order the two are fused into one pass.
            nodes.append(helper.make_node("Mul", [x, rest], [f"{y}/between"]))
            nodes.append(helper.make_node("Relu", [f"{y}/between"], [f"{y}/positive"]))
        else:
            nodes.append(helper.make_node("Relu", [x], [f"{y}/between"]))
            nodes.append(helper.make_node("Mul", [f"{y}/between", rest], [f"{y}/positive"]))
        nodes.append(helper.make_node("Mul", [x, slope], [f"{y}/linear"]))
        nodes.append(helper.make_node("Add", [f"{y}/linear", f"{y}/positive"], [y]))
    graph.nodes = nodes
