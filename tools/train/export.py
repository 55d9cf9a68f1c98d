"""Writes the trained networks, their INT8 ranges and their manifest."""

import hashlib
import logging
from itertools import islice
from pathlib import Path

import numpy as np
import onnx
import torch

from edge.arrays import Image
from edge.demo.classroom import Renderer
from edge.demo.figure import HEAD_RADIUS_M, joints
from edge.demo.lesson import demo_lesson
from edge.inference.cpu import CpuEngine
from edge.inference.graphs import with_floats
from edge.inference.manifest import Manifest, NetworkEntry
from edge.inference.ranges import measure_ranges
from edge.vision.crops import Pyramid, cut
from edge.vision.faces import cut_face
from edge.vision.names import CLASSES, HEAD_STATES, KEYPOINTS
from tools.train import students
from tools.train.batches import Sampler, degrade
from tools.train.crops import people_in
from tools.train.expression import face_batches
from tools.train.networks import Detect, Expression, Pose
from tools.train.scenes import load_set
from tools.train.to_onnx import to_onnx
from tools.train.weights import trained, weights_path

log = logging.getLogger(__name__)
_BATCHES = 24
_SCORE_WEIGHTS = (1.3, 0.33, 0.1)  # chosen on validation; the last sets the threshold for being present


def _batches(sampler: Sampler, count: int, size: int) -> list[Image]:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    pixels = torch.from_numpy(np.stack([sampler(rng)["pixels"] for _ in range(count * size)]))
    return [batch.numpy() for batch in degrade(pixels, 0.5).byte().split(size)]


def _unbias(pose: Pose, work: Path) -> None:
    """Refits the head states' biases on held-out frames. Hands fitted so are missed in new rooms."""
    held_out = [scene for scene in load_set(work, "rooms", "taught") if scene.held_out]
    people = [(scene, scene.people[index]) for scene, index in people_in(held_out)]
    people = [
        (scene, person) for scene, person in people if np.isfinite(person["body"][0])
    ]  # the set's own labels
    crops = torch.from_numpy(np.stack([cut(scene.picture, person["head"]) for scene, person in people]))
    states = len(HEAD_STATES)
    truths = torch.from_numpy(np.stack([person["classes"][:states] for _, person in people])).round()
    shift = torch.zeros(states)
    with torch.no_grad():
        logits = torch.cat([pose(batch)["classes"] for batch in crops.split(64)])[:, :states]
        for _ in range(50):  # until each state is read as often as it is labelled, give or take a few people
            chances = (logits + shift).softmax(1) * truths.isfinite()
            shift += 0.5 * ((truths.nansum(0) + 5) / (chances.sum(0) + 5)).log() - 0.02 * shift
        pose.readout.geometry[-1].bias[:states] += shift
    log.info("moved the head states' biases by %s", shift.numpy().round(2))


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
        "expression": np.stack([cut_face(Pyramid(image), head, np.tile(head, (3, 1))) for head in seen]),
    }


def export(work: Path, folder: Path) -> None:
    sets, pose = students.training_sets(work), trained(work, Pose)
    _unbias(pose, work)
    networks: dict[str, tuple[Detect | Pose | Expression, list[Image]]] = {
        "detect": (trained(work, Detect), _batches(students.detect_tiles(sets), 8 * _BATCHES, 1)),
        "pose": (pose, _batches(students.pose_crops(sets), _BATCHES, 8)),
    }
    entries, probes = {}, _probes()
    if weights_path(work, Expression).exists():
        faces = [batch["pixels"].byte().cpu().numpy() for batch in islice(face_batches(work, 8), _BATCHES)]
        networks["expression"] = trained(work, Expression), faces
    else:  # the one in the folder stays
        entries = dict(Manifest.model_validate_json((folder / "manifest.json").read_bytes()).networks)
    folder.mkdir(parents=True, exist_ok=True)
    for name, (network, batches) in networks.items():
        model = to_onnx(network)
        data = model.SerializeToString()
        (folder / f"{name}.onnx").write_bytes(data)
        answers = CpuEngine(with_floats(model, onnx.TensorProto.FLOAT)).run(probes[name])
        np.savez_compressed(folder / f"{name}.probe.npz", allow_pickle=False, pixels=probes[name], **answers)
        entries[name] = NetworkEntry(
            sha256=hashlib.sha256(data).hexdigest(), ranges=measure_ranges(model, batches)
        )
    manifest = Manifest(classes=CLASSES, keypoints=KEYPOINTS, score_weights=_SCORE_WEIGHTS, networks=entries)
    (folder / "manifest.json").write_text(manifest.model_dump_json(indent=1) + "\n")
