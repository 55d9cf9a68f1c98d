"""A shipped ONNX file as a network to train further. Export folded each norm away, so they are refitted."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from tools.train.networks import Detect, Pose


def _in_running_order(network: nn.Module, pixels: Tensor) -> list[nn.Module]:
    layers: list[nn.Module] = []
    hooks = [
        layer.register_forward_pre_hook(lambda called, _: layers.append(called))
        for layer in network.modules()
        if isinstance(layer, nn.Conv2d | nn.Linear | nn.BatchNorm2d)
    ]
    network(pixels[:1])
    for hook in hooks:
        hook.remove()
    return layers


@torch.no_grad()
def restore(network: Detect | Pose, path: Path, pixels: Tensor) -> None:
    """Make `network` compute what the file does, with its norms fitted to a batch of training `pixels`."""
    graph = onnx.load(path).graph
    stored = {each.name: torch.tensor(numpy_helper.to_array(each)).float() for each in graph.initializer}
    nodes = (node for node in graph.node if node.op_type in ("Conv", "Gemm"))
    folded: dict[nn.Module, tuple[Tensor, Tensor]] = {}
    for layer in _in_running_order(network.eval(), pixels):
        if not isinstance(layer, nn.BatchNorm2d):
            weight, bias = (stored[name] for name in next(nodes).input[1:])
            weight /= network.trunk.pixel_scale if layer is network.trunk.conv1 else 1
            gain = weight.flatten(1).norm(dim=1).clamp(min=1e-6)
            layer.weight.copy_(weight / gain[:, None, None, None] if layer.bias is None else weight)
            if layer.bias is not None:
                layer.bias.copy_(bias)
        else:
            folded[layer] = gain, bias

    def refit(norm: nn.Module, inputs: tuple[Tensor]) -> None:
        (gain, bias), (variance, mean) = folded[norm], torch.var_mean(inputs[0], (0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)
        norm.weight.copy_(gain * (variance + norm.eps).sqrt())
        norm.bias.copy_(gain * mean + bias)

    hooks = [norm.register_forward_pre_hook(refit) for norm in folded]
    network(pixels)
    for hook in hooks:
        hook.remove()
