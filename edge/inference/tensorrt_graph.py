"""The INT8 graph for TensorRT: symmetric, with Q/DQ in front of operators and never behind a convolution."""

import numpy as np
from onnx import ModelProto, NodeProto

from edge.inference.graphs import PASS_THROUGH, Ranges, Rewrite, channel_scales, integer_part

_LIMIT = 127


def tensorrt_int8(model: ModelProto, ranges: Ranges) -> ModelProto:
    rewrite = Rewrite(model)
    trunk = {node.output[0] for node in integer_part(model)}
    makers = {name: node for node in rewrite.model.graph.node for name in node.output}
    peaks = {name: max(-low, high) for name, (low, high) in ranges.items()}

    def quantise(node: NodeProto, index: int) -> None:
        """Each consumer has a pair of its own, which TensorRT can fuse into it."""
        source, name = node.input[index], f"{node.name}.{index}"
        if source in rewrite.values:
            scale, axis = channel_scales(rewrite.values[source], _LIMIT), {"axis": 0}
        else:
            scale, axis = np.array(peaks[source] / _LIMIT, np.float32), {}
        grid = [
            rewrite.constant(f"{name}.scale", scale),
            rewrite.constant(f"{name}.zero", np.zeros(scale.shape, np.int8)),
        ]
        rewrite.add("QuantizeLinear", [source, *grid], f"{name}.int8", **axis)
        node.input[index] = rewrite.add("DequantizeLinear", [f"{name}.int8", *grid], name, **axis)

    for node in rewrite.model.graph.node:
        # The first convolution reads pixels, which have no range: 0 to 255 would not fit int8.
        if node.output[0] in trunk and node.input[0] in peaks:
            if node.op_type in PASS_THROUGH:
                peaks[node.output[0]] = peaks[node.input[0]]
            elif node.op_type == "Conv":
                quantise(node, 0)
                quantise(node, 1)
            elif (
                node.op_type == "Add"
            ):  # with only the skip input quantised, Conv, Add and ReLU are one kernel
                if makers[node.input[0]].op_type != "Conv":
                    quantise(node, 0)
                quantise(node, 1)
        rewrite.nodes.append(node)
    return rewrite.finish()
