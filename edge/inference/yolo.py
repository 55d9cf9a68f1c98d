"""A user's YOLO file as a graph that takes pixels as ours do, whatever runs it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import ModelProto, TensorProto, helper, numpy_helper

from edge.arrays import Floats, Image
from edge.errors import InputError
from edge.inference.cpu import CpuEngine
from edge.inference.engine import Engine, Shape

POSE_COLUMNS = 4 + 1 + 17 * 3
_DYNAMIC_HW = (384, 640)  # for a model that takes any size
_MAX_BYTES = 500_000_000


@dataclass(frozen=True)
class YoloGraph:
    model: ModelProto
    shape: Shape
    has_objectness: bool  # YOLOv5 does, and lists candidates down where later ones list them across


@dataclass(frozen=True)
class Yolo:
    graph: YoloGraph
    engine: Engine

    def candidates(self, pixels: Image) -> Floats:
        """Rows of centre x, centre y, width and height, then the chances."""
        (table,) = next(iter(self.engine.run(pixels).values())).astype(np.float32)
        return (
            np.hstack([table[:, :4], table[:, 5:] * table[:, 4:5]]) if self.graph.has_objectness else table.T
        )


def boxes_agree(yolo: Yolo, reference: Yolo) -> bool:
    """The known-answer check for a model that comes with no answers of its own."""
    pixels = np.random.default_rng(0).integers(0, 256, yolo.graph.shape, np.uint8)
    found, expected = yolo.candidates(pixels), reference.candidates(pixels)
    return bool((abs(found - expected).mean(0) <= 0.05 * abs(expected).mean(0) + 0.01).all())


def _reading_pixels(model: ModelProto, path: Path) -> Shape:
    """Puts uint8 BGR in front of the model's own input, which is RGB from 0 to 1."""
    graph = model.graph
    inputs = [each for each in graph.input if each.name not in {tensor.name for tensor in graph.initializer}]
    dims = [dim.dim_value for each in inputs for dim in each.type.tensor_type.shape.dim]
    if len(inputs) != 1 or len(dims) != 4 or dims[0] > 1 or dims[1] != 3 or not graph.output:
        raise InputError(f"{path}: must take one picture, as 1 x 3 x height x width, and this takes {dims}")
    shape, kind = (
        (1, dims[2] or _DYNAMIC_HW[0], dims[3] or _DYNAMIC_HW[1], 3),
        inputs[0].type.tensor_type.elem_type,
    )
    scale = np.array(1 / 255, helper.tensor_dtype_to_np_dtype(kind))
    graph.initializer.extend(
        [
            numpy_helper.from_array(np.array([2, 1, 0]), "pixels.rgb"),
            numpy_helper.from_array(scale, "pixels.scale"),
        ]
    )
    nodes = [
        helper.make_node("Cast", ["pixels"], ["pixels.real"], to=kind),
        helper.make_node("Transpose", ["pixels.real"], ["pixels.planes"], perm=(0, 3, 1, 2)),
        helper.make_node("Gather", ["pixels.planes", "pixels.rgb"], ["pixels.reversed"], axis=1),
        helper.make_node("Mul", ["pixels.reversed", "pixels.scale"], [inputs[0].name]),
    ]
    for node in reversed(nodes):
        graph.node.insert(0, node)
    graph.input.remove(inputs[0])
    graph.input.insert(0, helper.make_tensor_value_info("pixels", TensorProto.UINT8, shape))
    del graph.output[1:]
    return shape


def load_yolo(path: Path, classes: int | None) -> YoloGraph:
    """A detector of so many `classes`, or with None a pose model."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path}: a model may be at most {_MAX_BYTES // 10**6} MB")
        model = onnx.load_from_string(path.read_bytes())
        shape = _reading_pixels(model, path)
        found = next(iter(CpuEngine(model).run(np.zeros(shape, np.uint8)).values())).shape
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{path}: not an ONNX model that runs here: {error}") from None
    columns = POSE_COLUMNS if classes is None else 4 + classes
    across = len(found) == 3 and found[1] == columns
    if not across and (classes is None or len(found) != 3 or found[2] != columns + 1):
        wanted = f"1 x {columns} x N" + (
            " (YOLOv8 or 11 pose)"
            if classes is None
            else f" (YOLOv8 or 11) or 1 x N x {columns + 1} (YOLOv5) for {classes} classes"
        )
        raise InputError(f"{path}: its output is {' x '.join(map(str, found))}, and not {wanted}")
    return YoloGraph(model, shape, has_objectness=not across)
