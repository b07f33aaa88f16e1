"""A matrix product of bytes, as a model of one node."""

from typing import Any

import numpy as np

# The byte that stands for 0 in the rows.
ZERO = 128


def integer_product(weights: np.ndarray) -> Any:
    """NumPy has no fast product of bytes. These libraries load only when somebody searches."""
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper

    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", "weights", "zero"], ["products"])],
        "product",
        [helper.make_tensor_value_info("rows", TensorProto.UINT8, ["faces", len(weights)])],
        [helper.make_tensor_value_info("products", TensorProto.INT32, ["faces", weights.shape[1]])],
        [
            numpy_helper.from_array(np.ascontiguousarray(weights, np.int8), "weights"),
            numpy_helper.from_array(np.array(ZERO, np.uint8), "zero"),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
