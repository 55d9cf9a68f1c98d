"""Trains the two shipped networks on the sets' own labels and the teachers'."""

from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import nn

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
from tools.train.scenes import Scene, load_set, save_labels, training_part, with_head
from tools.train.tiles import Tiles
from tools.train.weights import save, trained, weights_path

Network = TypeVar("Network", Detect, Pose)
_SETS = ("hall", "rooms", "coco", "lsp", "actions", "rendered")
# The long side at which each set is searched for heads, and a tile that covers it with little waste.
_SEARCH_PX = {
    "hall": (832,),
    "rooms": (896,),
    "coco": (512,),
    "lsp": (192,),
    "actions": (160,),
    "rendered": (704,),
}
_SEARCH_TILE_PX = {"hall": 576, "rooms": 512, "coco": 512, "lsp": 192, "actions": 160, "rendered": 416}
_RATE, _FINE_RATE = 2e-3, 5e-4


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
    sets = {name: training_part(load_set(work, name, "taught")) for name in _SETS}
    # Most people in photographs stand and most pupils sit, so a hidden body must not read as standing.
    for scene in sets["coco"] + sets["lsp"] + sets["actions"]:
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
    shares = {"rooms": 0.2, "hall": 0.07, "coco": 0.24, "lsp": 0.04, "actions": 0.2, "rendered": 0.08}
    groups = [(share, people_in(sets[name])) for name, share in shares.items()]
    groups += [
        (0.02, people_in(sets[name], showing="hand_raised"))
        for name in ("rooms", "rooms", "coco", "lsp", "actions", "rendered")
    ]
    standing = {"rooms": 0.015, "rendered": 0.035}
    groups += [(share, people_in(sets[name], showing="standing")) for name, share in standing.items()]
    groups += [(0.025, people_in(sets["rooms"], showing=name)) for name in ("look_down", "turn")]
    false_heads = Mix([(share, people_in(sets[name], real=False)) for name, share in shares.items()])
    arms = [(0.15, arms_in(sets[name], upright=True)) for name in ("rooms", "coco", "lsp", "actions")]
    arms.append((0.2, arms_in(sets["coco"], upright=False)))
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


def self_teach(run: Run) -> None:
    """Without a GPU for the teachers, the two networks themselves label what the sets do not."""
    detect = trained(run.work, Detect).to(DEVICE, memory_format=torch.channels_last)
    pose = trained(run.work, Pose) if weights_path(run.work, Pose).exists() else None
    for name in _SETS[:-1]:
        scenes = load_set(run.work, name, "given")
        found = find_heads(detect, scenes, _SEARCH_PX[name], _SEARCH_TILE_PX[name], CELL_PX)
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
        found = find_heads(network, scenes, _SEARCH_PX[name], _SEARCH_TILE_PX[name], CELL_PX)
        people = [
            add_false_heads(scene.people, *heads) if scene.complete else scene.people
            for scene, heads in zip(scenes, found, strict=True)
        ]
        save_labels(run.work, name, "taught", people, np.array([scene.complete for scene in scenes]))
