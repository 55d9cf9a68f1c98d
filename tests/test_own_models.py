"""A user's YOLO files, as tiny constructed graphs that find something only in a red picture."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from edge.config.own_models import OwnModelsConfig
from edge.errors import InputError
from edge.inference.engines import Models, open_engines
from edge.vision.reading import read_picture_fully
from tests.media import write_folder
from tests.test_gpu import fake, stand_in  # noqa: F401

CLASSES = ["look_up", "writing", "turn", "hand_raised", "standing", "ignore"]
RED = np.full((128, 256, 3), (0, 0, 255), np.uint8)


def write_yolo(path, table, chances, shape=(1, 3, 64, 64)):
    """The output is `table`, with the cells marked in `chances` scaled by how red the picture is."""
    values = {"fixed": table * ~chances, "scaled": table * chances}
    nodes = [
        helper.make_node("Constant", [], ["first"], value=numpy_helper.from_array(np.array([0]))),
        helper.make_node("Gather", ["images", "first"], ["red"], axis=1),
        helper.make_node("ReduceMean", ["red"], ["redness"], keepdims=0),
        helper.make_node("Mul", ["scaled", "redness"], ["found"]),
        helper.make_node("Add", ["fixed", "found"], ["output0"]),
    ]
    graph = helper.make_graph(
        nodes,
        "yolo",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("output0", TensorProto.FLOAT, (1, *table.shape))],
        [numpy_helper.from_array(each[None].astype(np.float32), name) for name, each in values.items()],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def detector(path, layout, rows=None):
    rows = rows or [
        (16, 16, 12, 20, 3, 0.9),
        (17, 16, 12, 20, 0, 0.6),
        (48, 16, 12, 20, 1, 0.8),
        (32, 8, 6, 6, 5, 0.9),
    ]
    table = np.array(
        [[*box, *[1] * (layout == "v5"), *np.eye(len(CLASSES))[kind] * score] for *box, kind, score in rows]
    )
    chances = np.broadcast_to(np.arange(table.shape[1]) >= 4, table.shape)
    return write_yolo(path, table, chances) if layout == "v5" else write_yolo(path, table.T, chances.T)


def poser(path):
    points = np.array([(16, 10), (17, 9), (15, 9), (18, 10), (14, 10), (20, 15), (12, 15), *[(16, 22)] * 10])
    table = np.array([[16, 16, 12, 20, 0.9, *np.column_stack([points, np.ones(17)]).ravel()]]).T
    return write_yolo(path, table, np.arange(56)[:, None] == 4)


def read(tmp_path, behaviours, pose=None, runtime="cpu"):
    own = OwnModelsConfig(behaviours=behaviours, classes=CLASSES, pose=pose)
    with open_engines(runtime, tmp_path / "cache", models=Models(own=own)) as engines:
        return engines.backend, *(
            read_picture_fully(engines, image, 0.5) for image in (RED, RED[..., ::-1].copy())
        )


@pytest.mark.parametrize(
    ("layout", "runtime", "backend"),
    [("v5", "cpu", "cpu-float"), ("v8", "cpu", "cpu-float"), ("v8", "auto", "tensorrt-fp16")],
)
@pytest.mark.usefixtures("fake")
def test_each_layout_on_each_runtime(tmp_path, layout, runtime, backend):
    used, people, in_blue = read(
        tmp_path, detector(tmp_path / "a.onnx", layout), poser(tmp_path / "b.onnx"), runtime
    )
    assert (used, len(people), len(in_blue)) == (backend, 2, 0)
    assert people.chance("hand_raised").tolist() == [1, 0]
    assert people.chance("look_down").tolist() == people.chance("writing").tolist() == [0, 1]
    assert people.keypoints[:, 0].tolist() == [[64, 40, 1], [0, 0, 0]]
    assert people.heads[:, 0].tolist() == [64, 192]


def test_they_feed_our_seats_and_gate(cli, tmp_path):
    rows = [
        (8 + 16 * column, 5 + 10 * row, 8, 8, 3 * (row == column == 0), 0.9)
        for row in range(3)
        for column in range(4)
    ]
    detector(tmp_path / "a.onnx", "v5", rows)
    shading = np.linspace(0, 200, 256, dtype=np.uint8)[:, None] * np.array([1, 1, 0], np.uint8)
    write_folder(tmp_path / "frames", [RED + shading] * 12)
    (tmp_path / "room.yaml").write_text(
        "site: a\nroom: b\nstate_dir: state\ncameras: [{name: c, source: frames, fps: 0.2}]\n"
        f"own_models: {{behaviours: a.onnx, classes: {CLASSES}}}"
    )
    window = json.loads(cli("run", "--config", "room.yaml").stdout.splitlines()[0])
    assert (window["people"], window["episodes"]) == (12, {"hand_raised": 1, "standing": 0})
    cli("report", "--config", "room.yaml")
    actions = json.loads((tmp_path / "lesson/lesson.json").read_text())["actions"]["pupils"]
    assert (actions["eating"]["value"], actions["writing"]["value"]) == (None, 0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (poser, "its output is 1 x 56 x 1, and not 1 x 10 x N"),
        (
            lambda path: write_yolo(path, np.ones((9, 9)), np.ones((9, 9), bool), (1, 64, 64, 3)),
            "must take one picture",
        ),
        (lambda path: path.write_text("not a model"), "not an ONNX model"),
        (lambda path: None, "No such file"),
    ],
)
def test_an_unknown_file_is_named_with_the_cause(tmp_path, make, message):
    make(tmp_path / "a.onnx")
    with pytest.raises(InputError, match=f"a.onnx: {message}"):
        read(tmp_path, tmp_path / "a.onnx")


def test_a_detector_that_cannot_see_a_behaviour_may_not_publish_zeros():
    with pytest.raises(ValueError, match="lacks turn, standing"):
        OwnModelsConfig(behaviours="a.onnx", classes=["look_up", "reading", "hand_raised"])
