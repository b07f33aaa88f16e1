"""Rewrites published models into forms that ONNX Runtime runs, and runs quickly."""

from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from matching.vision.errors import InvalidModel
from matching.vision.manifest import ModelFile

FACE_SIDE = 112
# Published face embedders give 128 to 1,024 numbers.
DIMENSIONS = range(32, 4097)
# The detector predicts on grids of these strides, in this order.
STRIDES = (8, 16, 32)
# Two logits, a box and five points.
CELL_VALUES = 16


def with_float_weights(content: bytes) -> onnx.ModelProto:
    """The same network with its block-quantised weights expanded."""
    try:
        model = onnx.load_model_from_string(content)
    except DecodeError as error:
        raise InvalidModel("it is not an ONNX file") from error
    graph = model.graph
    if any(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in graph.initializer):
        raise InvalidModel("its weights are in a separate file")
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
        constant = all(name in weights for name in node.input)
        if constant and node.op_type == "DequantizeLinear" and attributes.get("block_size"):
            weights[node.output[0]] = _dequantised([weights[name] for name in node.input], attributes)
        elif constant and node.op_type == "Reshape" and weights[node.input[1]].all():
            weights[node.output[0]] = weights[node.input[0]].reshape(weights[node.input[1]])
        else:
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    _replace(graph.input, [value for value in graph.input if value.name in used - weights.keys()])
    _replace(graph.node, nodes)
    _replace(
        graph.initializer, [numpy_helper.from_array(w, name) for name, w in weights.items() if name in used]
    )
    del graph.value_info[:]
    return model


def detector(content: bytes) -> bytes:
    """Takes BGR pictures whose sides are multiples of 32, and gives 16 numbers a cell for each stride.

    The published model has four narrow heads a stride. Side by side they cost as much as one.
    """
    model = with_float_weights(content)
    graph = model.graph
    producers = {node.output[0]: node for node in graph.node}
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def last_convolution(name: str) -> onnx.NodeProto:
        node = producers[name]
        return node if node.op_type == "Conv" else last_convolution(node.input[0])

    def side_by_side(layers: list[onnx.NodeProto], source: str, name: str, **attributes: Any) -> str:
        for index, part in ((1, "weights"), (2, "bias")):
            joined = np.concatenate([weights[layer.input[index]] for layer in layers])
            graph.initializer.append(numpy_helper.from_array(joined, f"{name}/{part}"))
        inputs = [source, f"{name}/weights", f"{name}/bias"]
        graph.node.append(helper.make_node("Conv", inputs, [name], **attributes))
        return name

    del graph.output[:]
    for stride in STRIDES:
        spatial = [last_convolution(f"{head}_{stride}") for head in ("cls", "obj", "bbox", "kps")]
        mixing = [producers[layer.input[0]] for layer in spatial]
        mixed = side_by_side(mixing, mixing[0].input[0], f"mixed_{stride}")
        cells = side_by_side(spatial, mixed, f"cells_{stride}", group=CELL_VALUES, pads=[1] * 4)
        shape = ["batch", CELL_VALUES, f"rows_{stride}", f"columns_{stride}"]
        graph.output.append(helper.make_tensor_value_info(cells, onnx.TensorProto.FLOAT, shape))
    _name_axes(graph.input[0], {0: "batch", 2: "height", 3: "width"})
    _drop_unused(graph)
    return model.SerializeToString()


def embedder(content: bytes, description: ModelFile) -> tuple[bytes, int]:
    """A model that takes any batch of BGR faces of 0 to 255, and the length of its vectors."""
    model = with_float_weights(content)
    dimension = _checked_dimension(model)
    _expand_prelu(model.graph)
    _take_bgr_pixels(model.graph, description)
    return model.SerializeToString(), dimension


def _checked_dimension(model: onnx.ModelProto) -> int:
    graph = model.graph
    if len(graph.input) != 1 or len(graph.output) != 1:
        raise InvalidModel("it must have one input and one output")
    tensor = graph.input[0].type.tensor_type
    wanted = (3, FACE_SIDE, FACE_SIDE)
    axes = tensor.shape.dim[1:]
    if len(axes) != 3 or any(
        axis.dim_value > 0 and axis.dim_value != n for axis, n in zip(axes, wanted, strict=True)
    ):
        raise InvalidModel(f"its input must be batch × 3 × {FACE_SIDE} × {FACE_SIDE}")
    if tensor.elem_type != onnx.TensorProto.FLOAT:
        raise InvalidModel("its input must be 32-bit floats")
    # Every axis but the batch is pinned, and the batch is bounded by the caller.
    for axis, length in zip(tensor.shape.dim, (1, *wanted), strict=True):
        axis.dim_value = length
    graph.output[0].type.tensor_type.ClearField("shape")
    try:
        inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
    except onnx.shape_inference.InferenceError as error:
        raise InvalidModel(f"its shapes do not agree: {error}") from error
    shape = [axis.dim_value for axis in inferred.graph.output[0].type.tensor_type.shape.dim]
    if len(shape) != 2 or shape[1] not in DIMENSIONS:
        raise InvalidModel(
            f"it must give {DIMENSIONS.start} to {DIMENSIONS.stop - 1} numbers a face, not {shape}"
        )
    _name_axes(graph.input[0], {0: "batch"})
    return shape[1]


def _expand_prelu(graph: onnx.GraphProto) -> None:
    """ONNX Runtime's PRelu leaves the fast blocked layout; `a*x + (1-a)*relu(x)` does not."""
    weights = {tensor.name: tensor for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type != "PRelu" or node.input[1] not in weights:
            nodes.append(node)
            continue
        (x, slope), y = node.input, node.output[0]
        rest = 1 - numpy_helper.to_array(weights[slope])
        graph.initializer.append(numpy_helper.from_array(rest, f"{y}/rest"))
        if rest.min() >= 0:
            # In this order the two are fused into one pass.
            nodes.append(helper.make_node("Mul", [x, f"{y}/rest"], [f"{y}/between"]))
            nodes.append(helper.make_node("Relu", [f"{y}/between"], [f"{y}/positive"]))
        else:
            nodes.append(helper.make_node("Relu", [x], [f"{y}/between"]))
            nodes.append(helper.make_node("Mul", [f"{y}/between", f"{y}/rest"], [f"{y}/positive"]))
        nodes.append(helper.make_node("Mul", [x, slope], [f"{y}/linear"]))
        nodes.append(helper.make_node("Add", [f"{y}/linear", f"{y}/positive"], [y]))
    _replace(graph.node, nodes)


def _take_bgr_pixels(graph: onnx.GraphProto, description: ModelFile) -> None:
    constants = {
        "pixels/order": np.array([2, 1, 0] if description.channels == "rgb" else [0, 1, 2], np.int64),
        "pixels/mean": np.array(description.mean, np.float32),
        "pixels/std": np.array(description.std, np.float32),
    }
    graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in constants.items())
    first = [
        helper.make_node("Gather", ["pixels/bgr", "pixels/order"], ["pixels/ordered"], axis=1),
        helper.make_node("Sub", ["pixels/ordered", "pixels/mean"], ["pixels/centred"]),
        helper.make_node("Div", ["pixels/centred", "pixels/std"], [graph.input[0].name]),
    ]
    _replace(graph.node, [*first, *graph.node])
    graph.input[0].name = "pixels/bgr"


def _drop_unused(graph: onnx.GraphProto) -> None:
    needed = {output.name for output in graph.output}
    nodes = []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    _replace(graph.node, nodes[::-1])
    _replace(graph.initializer, [tensor for tensor in graph.initializer if tensor.name in needed])


def _dequantised(inputs: list[np.ndarray], attributes: dict[str, Any]) -> np.ndarray:
    values, axis = inputs[0], attributes.get("axis", 1)
    block_of = np.arange(values.shape[axis]) // attributes["block_size"]
    zero = inputs[2].take(block_of, axis) if len(inputs) > 2 else 0
    return (values.astype(np.float32) - zero) * inputs[1].take(block_of, axis)


def _name_axes(value: onnx.ValueInfoProto, names: dict[int, str]) -> None:
    for index, name in names.items():
        value.type.tensor_type.shape.dim[index].dim_param = name


def _replace(field: Any, items: list[Any]) -> None:
    copies = [type(item).FromString(item.SerializeToString()) for item in items]
    del field[:]
    field.extend(copies)
