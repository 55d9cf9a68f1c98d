"""Trains the two shipped networks on the sets' own labels and the teachers'."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from edge.arrays import Floats
from edge.vision.heads import CELL_PX
from edge.vision.names import CLASSES
from tools.train.arms import arms_in
from tools.train.batches import DEVICE, Mix, batches
from tools.train.crops import Crops, people_in, pose_loss
from tools.train.from_onnx import restore
from tools.train.labelling import add_false_heads, find_heads, join_heads, reject_strays
from tools.train.loop import Run, fit
from tools.train.networks import Detect, Pose
from tools.train.pose_labels import label_poses
from tools.train.rules import torso_shown
from tools.train.scenes import Scene, load_set, save_labels, save_taught, training_part, with_head
from tools.train.tiles import Tiles
from tools.train.weights import save, trained, weights_path

Network = TypeVar("Network", Detect, Pose)
_PHOTOS = ("coco", "small-coco", "lsp", "actions", "stills")
REAL_SETS = ("hall", "rooms", "meeting", *_PHOTOS)
# The long side at which each set is searched for heads, and a tile that covers it with little waste.
_SEARCH_PX = {
    "hall": (832, 576),
    "rooms": (896, 512),
    "coco": (512, 512),
    "small-coco": (384, 384),
    "meeting": (640, 256),
    "lsp": (192, 192),
    "actions": (160, 160),
    "stills": (160, 160),
    "rendered": (704, 416),
}
_RATE, _FINE_RATE = 2e-3, 6e-4


def _start(run: Run, kind: type[Network]) -> Network:
    """The last finished run's weights, or else ImageNet's."""
    if weights_path(run.work, kind).exists():
        return trained(run.work, kind)
    network = kind()
    network.trunk.start_from(run.pretrained / "resnet18.a1_in1k/model.safetensors")
    return network


def _rates(run: Run, network: Detect | Pose) -> dict[nn.Module, float]:
    if run.fine:  # the first layers are most of the work, and have least to learn
        for part in (network.trunk.conv1, network.trunk.bn1, network.trunk.stages[0]):
            part.requires_grad_(False)
    return {network: _FINE_RATE if run.fine else _RATE}


def training_sets(work: Path) -> dict[str, list[Scene]]:
    """Before any teaching, some sets have no head labelled and so nothing to give."""
    sets = {name: training_part(load_set(work, name, "taught")) for name in (*REAL_SETS, "rendered")}
    # Most people in photographs stand and most pupils sit, so a hidden body must not read as standing.
    for scene in chain(*(sets[name] for name in _PHOTOS)):
        shown = torso_shown(scene.people["keypoints"], scene.people["head"])
        scene.people["classes"][:, CLASSES.index("standing")] *= shown
    return {
        name: [scene for scene in scenes if scene.complete or len(with_head(scene.people))]
        for name, scenes in sets.items()
    }


def detect_tiles(sets: dict[str, list[Scene]]) -> Tiles:
    backdrops = {"coco": 0.52, "rooms": 0.17, "hall": 0.1, "actions": 0.15, "rendered": 0.06}
    pasted = {"coco": 0.25, "rooms": 0.15, "hall": 0.12, "actions": 0.45, "lsp": 0.03}
    first, second = (
        Mix([(share, sets[name]) for name, share in shares.items()]) for shares in (backdrops, pasted)
    )
    return Tiles(first, 192, CELL_PX, (7, 9, 11, 13.5, 16.5, 21, 28, 42, 110), second)


def pose_crops(sets: dict[str, list[Scene]]) -> Crops:
    shares = {"rooms": 0.14, "hall": 0.05, "coco": 0.15, "small-coco": 0.1, "meeting": 0.05, "lsp": 0.05}
    shares |= {"actions": 0.16, "stills": 0.07, "rendered": 0.11}
    groups = [(share, people_in(sets[name])) for name, share in shares.items()]
    groups += [(0.05, people_in(sets[name], armed=True)) for name in _PHOTOS]
    rare = {
        "hand_raised": {"rooms": 0.04, "rendered": 0.025} | dict.fromkeys(_PHOTOS, 0.014),
        "standing": {"rooms": 0.015, "rendered": 0.02},
        "look_down": {"rooms": 0.025},
        "turn": {"rooms": 0.025},
    }
    for showing, sources in rare.items():
        groups += [(share, people_in(sets[name], showing=showing)) for name, share in sources.items()]
    false_heads = Mix([(share, people_in(sets[name], real=False)) for name, share in shares.items()])
    arms = [(0.1, arms_in(sets[name], upright=True)) for name in _PHOTOS]
    arms += [(0.4, arms_in(sets["meeting"], upright=True)), (0.1, arms_in(sets["coco"], upright=False))]
    return Crops(Mix(groups), false_heads=false_heads, arms=Mix(arms))


def train_detect(run: Run) -> None:
    network, tiles = _start(run, Detect), detect_tiles(training_sets(run.work))
    source = tiles.with_mirrors(batches(tiles, run.batch(160), run.workers))
    fit(
        network,
        _rates(run, network),
        source,
        tiles.loss,
        checkpoint=run.work / "detect.pt",
        minutes=run.minutes,
        harshness=1,
    )
    save(run.work, network)


def train_pose(run: Run) -> None:
    network, crops = _start(run, Pose), pose_crops(training_sets(run.work))
    loss = partial(pose_loss, cells_px=network.readout.cells_px.to(DEVICE))
    source = batches(crops, run.batch(384), run.workers)
    fit(
        network,
        _rates(run, network),
        source,
        loss,
        checkpoint=run.work / "pose.pt",
        minutes=run.minutes,
        harshness=0.7,
    )
    save(run.work, network)


def unpack(work: Path, engines: Path) -> None:
    """Take exported networks as the last finished run's, to train on from them."""
    sets, rng = training_sets(work), np.random.default_rng(0)
    for network, sampler in ((Detect(), detect_tiles(sets)), (Pose(), pose_crops(sets))):
        pixels = torch.from_numpy(np.stack([sampler(rng)["pixels"] for _ in range(256)]))
        restore(network, engines / f"{type(network).__name__.lower()}.onnx", pixels)
        save(work, network)


def _heads_in(detect: Detect, name: str, scenes: list[Scene]) -> Iterator[tuple[Floats, Floats]]:
    long_px, tile_px = _SEARCH_PX[name]
    return find_heads(detect, scenes, (long_px,), tile_px, CELL_PX)


def self_teach(run: Run) -> None:
    """Without a GPU for the teachers, the two networks themselves label what the sets do not."""
    detect = trained(run.work, Detect).to(DEVICE, memory_format=torch.channels_last)
    pose = trained(run.work, Pose) if weights_path(run.work, Pose).exists() else None
    for name in REAL_SETS:
        scenes = load_set(run.work, name, "given")
        found = _heads_in(detect, name, scenes)
        for scene, (heads, scores) in zip(scenes, found, strict=True):
            people = join_heads(scene.people, heads, scores, whole_picture=name == "actions")
            scene.people = (
                reject_strays(people, scene.people) if name == "coco" and scene.complete else people
            )
        if pose:
            label_poses(pose.to(DEVICE, memory_format=torch.channels_last), name, scenes, 1)
        save_labels(run.work, name, "taught", [scene.people for scene in scenes], np.ones(len(scenes), bool))


def mine(run: Run) -> None:
    """Record the detector's false heads, for both networks to learn from in their next run."""
    network = trained(run.work, Detect).to(DEVICE)
    for name in ("coco", "hall", "rendered"):  # elsewhere, an unlabelled head may well be real
        scenes = load_set(run.work, name, "taught")
        found = _heads_in(network, name, scenes)
        for scene, heads in zip(scenes, found, strict=True):
            if scene.complete:
                scene.people = add_false_heads(scene.people, *heads)
        save_taught(run.work, name, scenes)
