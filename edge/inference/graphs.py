"""What each runtime's graph is derived with, from a shipped float16 network and its calibrated ranges."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

Ranges = Mapping[str, tuple[float, float]]  # the lowest and highest value kept, for each activation
PASS_THROUGH = ("Transpose", "MaxPool", "Resize")  # these keep their input's range


def with_floats(model: ModelProto, kind: int) -> ModelProto:
    """A copy in which every real number is a `TensorProto.FLOAT`, or every one a `FLOAT16`."""
    floats = (TensorProto.FLOAT, TensorProto.FLOAT16)
    copy = ModelProto()
    copy.CopyFrom(model)
    graph = copy.graph
    resize_factors = {name for node in graph.node if node.op_type == "Resize" for name in node.input[1:]}
    for tensor in graph.initializer:
        if tensor.data_type in floats and tensor.name not in resize_factors:  # ONNX fixes those as float32
            values = numpy_helper.to_array(tensor).astype(helper.tensor_dtype_to_np_dtype(kind))
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    for node in graph.node:
        if node.op_type == "Cast" and node.attribute[0].i in floats:
            node.attribute[0].i = kind
        if (
            node.op_type == "Constant"
            and node.attribute[0].t.data_type in floats
            and node.output[0] not in resize_factors
        ):
            values = numpy_helper.to_array(node.attribute[0].t).astype(helper.tensor_dtype_to_np_dtype(kind))
            node.attribute[0].t.CopyFrom(numpy_helper.from_array(values))
    for output in graph.output:
        output.type.tensor_type.elem_type = kind
    del graph.value_info[:]
    return copy


def integer_part(model: ModelProto) -> list[NodeProto]:
    """The trunk: all that leads to a convolution's ReLU. The read-outs behind it stay in float."""
    makers = {name: node for node in model.graph.node for name in node.output}
    needed = {
        node.output[0]
        for node in model.graph.node
        if node.op_type == "Relu" and makers[node.input[0]].op_type == "Conv"
    }
    for node in reversed(model.graph.node):
        if node.output[0] in needed:
            needed.update(node.input)
    return [node for node in model.graph.node if node.output[0] in needed]


def calibrated_tensors(model: ModelProto) -> list[str]:
    """The activations that need a range. What feeds a ReLU has none, as the two fuse."""
    nodes = integer_part(model)
    fused = {node.input[0] for node in nodes if node.op_type == "Relu"}
    return [
        node.output[0]
        for node in nodes
        if node.op_type in ("Conv", "Add", "Relu") and node.output[0] not in fused
    ]


class Rewrite:
    """A float32 copy of a model whose nodes are being listed anew."""

    def __init__(self, model: ModelProto) -> None:
        self.model = with_floats(model, TensorProto.FLOAT)
        self.nodes: list[NodeProto] = []
        self.values = {tensor.name: numpy_helper.to_array(tensor) for tensor in self.model.graph.initializer}

    def constant(self, name: str, values: NDArray[Any] | np.generic) -> str:
        self.values[name] = np.asarray(values)
        return name

    def add(self, op: str, inputs: list[str], output: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [output], output, **attributes))
        return output

    def finish(self) -> ModelProto:
        used = {name for node in self.nodes for name in node.input}
        graph = self.model.graph
        constants = [
            numpy_helper.from_array(values, name) for name, values in self.values.items() if name in used
        ]
        graph.CopyFrom(
            helper.make_graph(self.nodes, graph.name, list(graph.input), list(graph.output), constants)
        )
        return self.model


def channel_scales(weights: NDArray[Any], limit: int) -> NDArray[np.float32]:
    # The floor keeps a dead channel's bias inside int32.
    peaks = abs(weights).reshape(len(weights), -1).max(1)
    return np.asarray(np.maximum(peaks, peaks.max() * 1e-3) / limit, np.float32)
