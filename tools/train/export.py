"""Writes the trained networks, their INT8 ranges and their manifest."""

import hashlib
from pathlib import Path

import numpy as np
import onnx
import torch

from edge.arrays import Image
from edge.demo.classroom import Renderer
from edge.demo.figure import HEAD_RADIUS_M, joints
from edge.demo.lesson import demo_lesson
from edge.inference.cpu import CpuEngine
from edge.inference.graphs import calibrated_tensors, with_floats
from edge.inference.manifest import Manifest, NetworkEntry
from edge.vision.crops import Pyramid, cut
from edge.vision.names import CLASSES, KEYPOINTS
from tools.train import students
from tools.train.batches import Sampler, degrade
from tools.train.networks import Detect, Pose
from tools.train.to_onnx import to_onnx

_BATCHES = 24


def _ranges(model: onnx.ModelProto, batches: list[Image]) -> dict[str, tuple[float, float]]:
    """Each activation's mean extremes over the batches, so that one freak value does not set its range."""
    names = calibrated_tensors(model)
    probe = with_floats(model, onnx.TensorProto.FLOAT)
    del probe.graph.output[:]
    probe.graph.output.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names
    )
    engine = CpuEngine(probe)
    extremes = [[(values.min(), values.max()) for values in engine.run(batch).values()] for batch in batches]
    return {
        name: (round(low, 4), round(high, 4))
        for name, (low, high) in zip(names, np.mean(extremes, 0).tolist(), strict=True)
    }


def _batches(sampler: Sampler, count: int, size: int) -> list[Image]:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    pixels = torch.from_numpy(np.stack([sampler(rng)["pixels"] for _ in range(count * size)]))
    return [batch.numpy() for batch in degrade(pixels, 0.5).byte().split(size)]


def _probes() -> dict[str, Image]:
    """The known-answer check's inputs. They are rendered, as no picture of a real person may ship."""
    demo = demo_lesson(120)
    camera = demo.script.room.pupils_camera((960, 540))
    figures = demo.script.figures(20)
    image = Renderer(demo.script.room, camera, np.random.default_rng(0)).paint(figures)
    seen = camera.project(np.array([joints(figure).head for figure in figures[:24:3]]))
    seen[:, 2] = 2 * HEAD_RADIUS_M * camera.focal_px / seen[:, 2]
    return {
        "detect": image[None, 128:320, 288:672],
        "pose": np.stack([cut(Pyramid(image), head) for head in seen]),
    }


def export(work: Path, folder: Path) -> None:
    sets = students.training_sets(work)
    networks = {
        "detect": (students.trained(work, Detect), _batches(students.detect_tiles(sets), 8 * _BATCHES, 1)),
        "pose": (students.trained(work, Pose), _batches(students.pose_crops(sets), _BATCHES, 8)),
    }
    folder.mkdir(parents=True, exist_ok=True)
    entries, probes = {}, _probes()
    for name, (network, batches) in networks.items():
        model = to_onnx(network)
        data = model.SerializeToString()
        (folder / f"{name}.onnx").write_bytes(data)
        answers = CpuEngine(with_floats(model, onnx.TensorProto.FLOAT)).run(probes[name])
        np.savez_compressed(folder / f"{name}.probe.npz", allow_pickle=False, pixels=probes[name], **answers)
        entries[name] = NetworkEntry(sha256=hashlib.sha256(data).hexdigest(), ranges=_ranges(model, batches))
    manifest = Manifest(classes=CLASSES, keypoints=KEYPOINTS, score_weights=(1.5, 0.5, 0.5), networks=entries)
    (folder / "manifest.json").write_text(manifest.model_dump_json(indent=1) + "\n")
