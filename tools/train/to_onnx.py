"""A trained network as the float16 ONNX file that ships."""

import io

import onnx
import torch
from torch import Tensor, nn

from edge.inference.engine import FACE_PX
from edge.inference.graphs import with_floats
from edge.vision.crops import CROP_WH
from tools.train.networks import Detect, Expression, Pose

_OPSET, _IR_VERSION = 17, 8  # the newest that every supported TensorRT and ONNX Runtime reads
_POSE_OUTPUTS = ["head", "keypoints", "visible", "classes", "embedding"]


class _PoseOutputs(nn.Module):
    def __init__(self, pose: Pose) -> None:
        super().__init__()
        self.pose = pose

    def forward(self, crops: Tensor) -> list[Tensor]:
        outputs = self.pose(crops)
        return [outputs[name] for name in _POSE_OUTPUTS]


def to_onnx(network: Detect | Pose | Expression) -> onnx.ModelProto:
    if isinstance(network, Expression):
        module, shape, outputs = network, (2, FACE_PX, FACE_PX, 3), ["expressions"]
        axes = {name: {0: "people"} for name in ("pixels", *outputs)}
    elif isinstance(network, Detect):
        network.trunk.fold_pixel_scale()
        module, shape, outputs = network, (1, 64, 64, 3), ["heads"]
        axes = {"pixels": {1: "height", 2: "width"}, "heads": {2: "rows", 3: "columns"}}
    else:
        network.trunk.fold_pixel_scale()
        module, shape, outputs = _PoseOutputs(network), (2, *CROP_WH[::-1], 3), _POSE_OUTPUTS
        axes = {name: {0: "people"} for name in ("pixels", *outputs)}
    file = io.BytesIO()
    example = (torch.zeros(shape, dtype=torch.uint8),)
    torch.onnx.export(
        module.eval(),
        example,
        file,
        input_names=["pixels"],
        output_names=outputs,
        dynamic_axes=axes,
        opset_version=_OPSET,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    model.ir_version = _IR_VERSION
    for node in [node for node in model.graph.node if node.op_type == "Constant"]:
        node.attribute[0].t.name = node.output[0]
        model.graph.initializer.append(node.attribute[0].t)
        model.graph.node.remove(node)
    return with_floats(model, onnx.TensorProto.FLOAT16)
