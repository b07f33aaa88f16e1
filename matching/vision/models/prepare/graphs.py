"""Reading and editing ONNX graphs."""

from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from onnx import helper, numpy_helper

from matching.vision.errors import InvalidModel


class Graph:
    """A model whose nodes and weights are a plain list and dict until it is written out."""

    def __init__(self, content: bytes) -> None:
        try:
            self.model = onnx.load_model_from_string(content)
        except DecodeError as error:
            raise InvalidModel("it is not an ONNX file") from error
        graph = self.model.graph
        if any(tensor.data_location == onnx.TensorProto.EXTERNAL for tensor in graph.initializer):
            raise InvalidModel("its weights are in a separate file")
        self.weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self.nodes = _copies(graph.node)
        self._expand_block_weights()
        # Old exporters list every weight as an input too.
        used = {name for node in self.nodes for name in node.input} - self.weights.keys()
        self.inputs = _copies(value for value in graph.input if value.name in used)
        self.outputs = _copies(graph.output)

    def constant(self, name: str, value: np.ndarray) -> str:
        self.weights[name] = value
        return name

    def to_model(self) -> onnx.ModelProto:
        """Only what the outputs depend on."""
        needed = {output.name for output in self.outputs}
        nodes = []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        weights = [
            numpy_helper.from_array(value, name) for name, value in self.weights.items() if name in needed
        ]
        graph = helper.make_graph(nodes[::-1], "prepared", self.inputs, self.outputs, weights)
        ir_version = max(self.model.ir_version, 4)  # the first in which a weight need not be an input
        return helper.make_model(graph, opset_imports=self.model.opset_import, ir_version=ir_version)

    def to_bytes(self) -> bytes:
        return self.to_model().SerializeToString()

    def _expand_block_weights(self) -> None:
        """ONNX Runtime and OpenCV each fail on one of the block-quantised models as published."""
        kept = []
        for node in self.nodes:
            inputs = [self.weights[name] for name in node.input if name in self.weights]
            constant = len(inputs) == len(node.input)
            if constant and node.op_type == "DequantizeLinear" and attributes(node).get("block_size"):
                self.weights[node.output[0]] = _dequantised(inputs, attributes(node))
            elif constant and node.op_type == "Reshape" and inputs[1].all():
                self.weights[node.output[0]] = inputs[0].reshape(inputs[1])
            else:
                kept.append(node)
        self.nodes = kept


def attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}


def floats(name: str, shape: list[int | str] | None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def _dequantised(inputs: list[np.ndarray], options: dict[str, Any]) -> np.ndarray:
    values, axis = inputs[0], options.get("axis", 1)
    block_of = np.arange(values.shape[axis]) // options["block_size"]
    zero = inputs[2].take(block_of, axis) if len(inputs) > 2 else 0
    return (values.astype(np.float32) - zero) * inputs[1].take(block_of, axis)


def _copies(messages: Any) -> list[Any]:
    return [type(message).FromString(message.SerializeToString()) for message in messages]
