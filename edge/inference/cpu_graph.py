"""The INT8 graph for ONNX Runtime."""

import numpy as np
from onnx import ModelProto, NodeProto

from edge.inference.graphs import PASS_THROUGH, Ranges, Rewrite, channel_scales, integer_part

# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits, which 7-bit weights cannot overflow.
_CPU_WEIGHT_LIMIT = 64


def cpu_int8(model: ModelProto, ranges: Ranges) -> ModelProto:
    """Q/DQ where ONNX Runtime's integer kernels want it: uint8, straight after every operator."""
    rewrite = Rewrite(model)
    trunk = {node.output[0] for node in integer_part(model)}
    grids = {name: _uint8_grid(*bounds) for name, bounds in ranges.items()}

    def grid_of(name: str) -> list[str]:
        scale, zero = grids[name]
        return [
            rewrite.constant(f"{name}.scale", np.float32(scale)),
            rewrite.constant(f"{name}.zero", np.uint8(zero)),
        ]

    for node in rewrite.model.graph.node:
        name = node.output[0]
        if name in trunk and node.op_type == "Cast":  # pixels are their own quantisation
            grids[name] = (1.0, 0)
            rewrite.add("DequantizeLinear", [node.input[0], *grid_of(name)], name)
            continue
        if name in trunk and node.op_type == "Conv":
            _quantise_weights(rewrite, node, grids[node.input[0]][0])
        if name in trunk and node.op_type in PASS_THROUGH:
            grids[name] = grids[node.input[0]]
        rewrite.nodes.append(node)
        if name in grids:
            node.output[0] = f"{name}.float"
            rewrite.add("QuantizeLinear", [node.output[0], *grid_of(name)], f"{name}.uint8")
            rewrite.add("DequantizeLinear", [f"{name}.uint8", *grid_of(name)], name)
    return rewrite.finish()


def _uint8_grid(low: float, high: float) -> tuple[float, int]:
    scale = (max(high, 0) - min(low, 0)) / 255
    return scale, round(-min(low, 0) / scale)


def _quantise_weights(rewrite: Rewrite, conv: NodeProto, input_scale: float) -> None:
    weights, bias = (rewrite.values[name] for name in conv.input[1:])
    scales = channel_scales(weights, _CPU_WEIGHT_LIMIT)
    bias_scales = scales * np.float32(input_scale)
    parts = (
        (np.round(weights / scales[:, None, None, None]).astype(np.int8), scales),
        (np.round(bias / bias_scales).astype(np.int32), bias_scales),
    )
    for index, (values, steps) in enumerate(parts, 1):
        name = f"{conv.name}.{index}"
        inputs = [
            rewrite.constant(f"{name}.values", values),
            rewrite.constant(f"{name}.scale", steps),
            rewrite.constant(f"{name}.zero", np.zeros(len(values), values.dtype)),
        ]
        conv.input[index] = rewrite.add("DequantizeLinear", inputs, name, axis=0)
