"""The INT8 graph for ONNX Runtime."""

import numpy as np
from onnx import ModelProto, NodeProto, helper

from edge.inference.graphs import PASS_THROUGH, Ranges, Rewrite, channel_scales, integer_part

# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits, which 7-bit weights cannot overflow.
_CPU_WEIGHT_LIMIT = 64
_FOLDABLE = (3, 7, 7)  # a first convolution's channels and kernel, at stride 2
_FOLD_PX = 4


def cpu_int8(model: ModelProto, ranges: Ranges) -> ModelProto:
    """Q/DQ where ONNX Runtime's integer kernels want it: uint8, straight after every operator."""
    rewrite = Rewrite(model)
    trunk = {node.output[0] for node in integer_part(model)}
    grids = {name: _uint8_grid(*bounds) for name, bounds in ranges.items()}

    first, after = rewrite.model.graph.node[2:4]
    channels, *kernel = rewrite.values[first.input[1]].shape
    if folded := tuple(kernel) == _FOLDABLE:
        _fold(rewrite, first)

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
            pixels = _with_channels(rewrite, node.input[0], 3 * _FOLD_PX) if folded else node.input[0]
            rewrite.add("DequantizeLinear", [pixels, *grid_of(name)], name)
            continue
        if name in trunk and node.op_type == "Conv":
            _quantise_weights(rewrite, node, grids[node.input[0]][0])
        if name in trunk and node.op_type in PASS_THROUGH:
            grids[name] = grids[node.input[0]]
        rewrite.nodes.append(node)
        if name in grids:
            node.output[0] = f"{name}.float"
            values = rewrite.add("QuantizeLinear", [node.output[0], *grid_of(name)], f"{name}.uint8")
            if folded and node is after:  # these transposes cancel against the runtime's own
                values = rewrite.add("Transpose", [values], f"{name}.pairs", perm=(0, 2, 3, 1))
                values = _with_channels(rewrite, values, channels)
                values = rewrite.add("Transpose", [values], f"{name}.planes", perm=(0, 3, 1, 2))
            rewrite.add("DequantizeLinear", [values, *grid_of(name)], name)
    return rewrite.finish()


def _with_channels(rewrite: Rewrite, name: str, channels: int) -> str:
    shape = rewrite.constant(f"{name}.shape", np.array([0, 0, -1, channels]))
    return rewrite.add("Reshape", [name, shape], f"{name}.regrouped")


def _fold(rewrite: Rewrite, conv: NodeProto) -> None:
    """The fast kernels need channels in fours. So read four pixels as one, and give two outputs as one."""
    weights, bias = (rewrite.values[name] for name in conv.input[1:])
    wide = np.concatenate([np.pad(weights, ((0, 0), (0, 0), (0, 0), (left, 5 - left))) for left in (1, 3)])
    grouped = wide.reshape(len(wide), 3, 7, 3, _FOLD_PX).transpose(0, 4, 1, 2, 3)
    rewrite.constant(conv.input[1], grouped.reshape(len(wide), 3 * _FOLD_PX, 7, 3))
    rewrite.constant(conv.input[2], np.tile(bias, 2))
    del conv.attribute[:]
    conv.attribute.extend(map(helper.make_attribute, ("strides", "pads"), ((2, 1), (3, 1, 3, 1))))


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
