"""The shipped networks, and the rules that each runtime's graph must keep."""

import shutil
from collections import Counter

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, numpy_helper

from edge.errors import RunError
from edge.inference.cpu import CpuEngine
from edge.inference.engine import INPUT_SHAPES
from edge.inference.engines import GRAPHS, graph_for, open_engines
from edge.inference.manifest import SHIPPED, load_manifest
from edge.inference.probe import agreement
from edge.vision.crops import CROP_WH
from edge.vision.names import CLASSES, KEYPOINTS

each_network = pytest.mark.parametrize("name", list(INPUT_SHAPES))


def test_the_shipped_files_fit_the_code_and_the_size_budget():
    manifest = load_manifest()
    assert (manifest.classes, manifest.keypoints) == (CLASSES, KEYPOINTS)
    assert INPUT_SHAPES["pose"][0][2:0:-1] == CROP_WH
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 40e6


@each_network
@pytest.mark.parametrize("backend", list(GRAPHS))
def test_every_graph_is_valid_and_agrees_with_float(backend, name):
    graph = graph_for(backend, name)
    onnx.checker.check_model(graph, full_check=True)
    assert (graph.ir_version, graph.opset_import[0].version) == (8, 17)
    assert agreement(SHIPPED, name, CpuEngine(graph)) > (0.9 if "int8" in backend else 0.99)


@each_network
def test_onnx_runtime_really_runs_integer_kernels(name, tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "optimised.onnx"), 3
    onnxruntime.InferenceSession(graph_for("cpu-int8", name).SerializeToString(), options)
    before = Counter(node.op_type for node in graph_for("cpu-float", name).graph.node)
    after = Counter(node.op_type for node in onnx.load(tmp_path / "optimised.onnx").graph.node)
    assert after["QLinearConv"] == before["Conv"] - (name != "expression")  # all but a map's read-out
    assert after["QuantizeLinear"] == 0


def test_damaged_weights_are_refused(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "engines")
    (folder / "pose.onnx").write_bytes((SHIPPED / "pose.onnx").read_bytes()[:-1] + b"?")
    with (
        pytest.raises(RunError, match="does not match its manifest"),
        open_engines("cpu", tmp_path, folder=folder),
    ):
        pass


class Graph:
    def __init__(self, name):
        graph = graph_for("tensorrt-int8", name).graph
        self.nodes, self.inputs, self.outputs = list(graph.node), graph.input, graph.output
        self.values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self.maker = {output: node.op_type for node in self.nodes for output in node.output}

    def of(self, *kinds):
        return [node for node in self.nodes if node.op_type in kinds]

    def users(self, node):
        return [user for user in self.nodes if node.output[0] in user.input]

    def quantised(self, node):
        return [self.maker.get(name) == "DequantizeLinear" for name in node.input]


@each_network
def test_tensorrt_grids_are_constant_symmetric_and_on_the_right_axis(name):
    graph = Graph(name)
    assert not graph.of("QLinearConv", "ConvInteger", "DynamicQuantizeLinear")
    for node in graph.of("QuantizeLinear", "DequantizeLinear"):
        scale, zero = (graph.values[grid] for grid in node.input[1:])
        assert (scale.dtype, zero.dtype, scale.shape) == (np.float32, np.int8, zero.shape)
        assert (scale > 0).all()
        assert not zero.any()
        assert [attribute.i for attribute in node.attribute if attribute.name == "axis"] == [0] * scale.ndim
        assert len(graph.users(node)) == 1
    for node in graph.of("QuantizeLinear"):
        weights, scale = graph.values.get(node.input[0]), graph.values[node.input[1]]
        assert scale.shape == (() if weights is None else weights.shape[:1])
        assert weights is None or weights.dtype == np.float32


@each_network
def test_tensorrt_convolutions_have_int8_inputs_a_float_bias_and_a_free_output(name):
    graph = Graph(name)
    first, *middle = graph.of("Conv")
    in_float = [first] if name == "expression" else [first, middle.pop()]  # a map's read-out is one too
    assert [graph.quantised(conv) for conv in in_float] == [[False] * 3] * len(in_float)
    assert len(middle) / (len(middle) + 2) >= 0.7
    for conv in middle:
        assert graph.quantised(conv) == [True, True, False]
        assert graph.values[conv.input[2]].dtype == np.float32
        (user,) = graph.users(conv)
        # Only a projection on a skip path is quantised directly, as that path's input to its Add.
        assert user.op_type in ("Relu", "Add") or graph.users(graph.users(user)[0])[0].op_type == "Add"


@each_network
def test_tensorrt_residuals_quantise_the_skip_input_only(name):
    graph = Graph(name)
    residuals = [add for add in graph.of("Add") if [user.op_type for user in graph.users(add)] == ["Relu"]]
    assert [(graph.maker[add.input[0]], graph.quantised(add)) for add in residuals] == [
        ("Conv", [False, True])
    ] * {"detect": 8, "pose": 9, "expression": 5}[name]


@each_network
def test_tensorrt_input_is_uint8_cast_first_and_the_outputs_are_float(name):
    graph = Graph(name)
    assert [tensor.type.tensor_type.elem_type for tensor in graph.inputs] == [TensorProto.UINT8]
    assert [node.op_type for node in graph.nodes if "pixels" in node.input] == ["Cast"]
    assert {tensor.type.tensor_type.elem_type for tensor in graph.outputs} == {TensorProto.FLOAT}
    assert not any(
        any(graph.quantised(node)) for node in graph.of("Gemm", "MatMul", "Sigmoid", "Softmax", "Concat")
    )
