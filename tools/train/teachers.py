"""Large networks on DINOv2 that learn from the few labels there are, then label every person in every set."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from transformers import Dinov2Model

from edge.inference.site import EMBEDDING
from tools.train.batches import DEVICE, Mix, batches
from tools.train.crops import Crops, Who, people_in, pose_loss
from tools.train.labelling import find_heads, join_heads
from tools.train.loop import Run, fit
from tools.train.networks import Readout, conv_unit, head_map
from tools.train.pose_labels import label_poses
from tools.train.scenes import load_set, save_labels, training_part
from tools.train.tiles import Tiles

log = logging.getLogger(__name__)
_PATCH_PX, _TILE_PX, _ZOOM = 14, 392, 14 / 8
_BACKBONE_RATE, _TOP_RATE = 3e-5, 1e-3
# The long sides at which each set is searched, so that its heads come out 20 to 150 px.
_LONG_PX = {"hall": (1500,), "rooms": (1500,), "coco": (952, 392), "lsp": (392,), "actions": (364,)}


class _Features(nn.Module):
    """DINOv2's middle and last patch features, side by side."""

    def __init__(self, pretrained: Path) -> None:
        super().__init__()
        self.dino = Dinov2Model.from_pretrained(pretrained / "dinov2-base")
        self.channels = 2 * self.dino.config.hidden_size

    def forward(self, pixels: Tensor) -> Tensor:
        x = (pixels.float().permute(0, 3, 1, 2).flip(1) - 114) / 58
        states = self.dino(x, output_hidden_states=True)
        tokens = torch.cat([self.dino.layernorm(states.hidden_states[8]), states.last_hidden_state], 2)
        return tokens[:, 1:].unflatten(1, (x.shape[2] // _PATCH_PX, -1)).permute(0, 3, 1, 2)


class _HeadTeacher(nn.Module):
    def __init__(self, pretrained: Path) -> None:
        super().__init__()
        self.features = _Features(pretrained)
        self.top = nn.Sequential(
            conv_unit(self.features.channels, 512, 1),
            nn.PixelShuffle(2),
            conv_unit(128, 128, 3, 1),
            head_map(128),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return self.top(self.features(pixels)).float()


class _PoseTeacher(nn.Module):
    def __init__(self, pretrained: Path) -> None:
        super().__init__()
        self.features = _Features(pretrained)
        self.grid = nn.Sequential(conv_unit(self.features.channels, 256, 1), conv_unit(256, 256, 3, 1))
        self.whole = conv_unit(2 * self.features.channels, EMBEDDING, 1)
        self.readout = Readout(256, 8)

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        features = self.features(crops)
        pooled = [
            part.mean((2, 3), keepdim=True) for part in (features, features[:, :, 4:9, 4:8])
        ]  # all, and the head
        return self.readout(self.grid(features), self.whole(torch.cat(pooled, 1)).flatten(1))


def teach_heads(run: Run) -> None:
    sets = {name: load_set(run.work, name, "given") for name in _LONG_PX}
    mix = Mix(
        [(share, training_part(sets[name])) for name, share in (("coco", 0.72), ("hall", 0.18), ("lsp", 0.1))]
    )
    tiles = Tiles(mix, _TILE_PX, _PATCH_PX // 2, head_px=(16, 26, 38, 60, 150))
    teacher = _HeadTeacher(run.pretrained)
    rates = {teacher.features: _BACKBONE_RATE, teacher.top: _TOP_RATE}
    source = batches(tiles, run.batch(32), run.workers)
    fit(
        teacher,
        rates,
        source,
        tiles.loss,
        checkpoint=run.work / "teach-heads.pt",
        minutes=run.minutes,
        harshness=0.7,
    )
    for name, scenes in sets.items():
        found = find_heads(teacher, scenes, _LONG_PX[name], _TILE_PX, _PATCH_PX // 2)
        people = [
            join_heads(scene.people, *heads, whole_picture=name == "actions")
            for scene, heads in zip(scenes, found, strict=True)
        ]
        save_labels(run.work, name, "heads", people, np.ones(len(people), bool))
        log.info("labelled the heads in %s", name)


def teach_pose(run: Run) -> None:
    sets = {name: load_set(run.work, name, "heads") for name in _LONG_PX}
    shares = {"rooms": 0.2, "hall": 0.08, "coco": 0.3, "lsp": 0.08, "actions": 0.16}
    groups = [(share, _labelled(people_in(training_part(sets[name])))) for name, share in shares.items()]
    for name, showing, share in (
        ("rooms", "hand_raised", 0.06),
        ("rooms", "standing", 0.02),
        ("rooms", "turn", 0.03),
        ("coco", "hand_raised", 0.03),
    ):
        groups.append((share, people_in(training_part(sets[name]), showing=showing)))
    teacher = _PoseTeacher(run.pretrained)
    rates = {part: _BACKBONE_RATE if part is teacher.features else _TOP_RATE for part in teacher.children()}
    source = batches(Crops(Mix(groups), _ZOOM), run.batch(128), run.workers)
    loss = partial(pose_loss, cells_px=teacher.readout.cells_px.to(DEVICE))
    fit(
        teacher,
        rates,
        source,
        loss,
        checkpoint=run.work / "teach-pose.pt",
        minutes=run.minutes,
        harshness=0.7,
    )
    for name, scenes in sets.items():
        label_poses(teacher, name, scenes, _ZOOM)
        save_labels(run.work, name, "taught", [scene.people for scene in scenes], np.ones(len(scenes), bool))


def _labelled(people: list[Who]) -> list[Who]:
    return [
        (scene, index)
        for scene, index in people
        if np.isfinite(scene.people["classes"][index]).any()
        or np.isfinite(scene.people["keypoints"][index]).any()
    ]
