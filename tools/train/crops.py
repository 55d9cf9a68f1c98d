"""Training crops for the pose network, and its loss. Each label counts only where it is known."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge.arrays import Floats, Image
from edge.vision.crops import CROP_WH, Pyramid, crop_to_offset, cut, offset_to_crop
from edge.vision.names import CLASSES, DETAILS, HEAD_STATES, KEYPOINTS
from tools.train.arms import LEFT_ARM, Arm, decoy, paste_arm, paste_behind, random_arm
from tools.train.batches import Batch, Mix, random_turn
from tools.train.scenes import DOUBT_SCORE, SURE_SCORE, Scene, on_unlabelled

Who = tuple[Scene, int]
MIRRORED = [
    KEYPOINTS.index(name.replace("left", "@").replace("right", "left").replace("@", "right"))
    for name in KEYPOINTS
]
_HAND, _STANDING = CLASSES.index("hand_raised"), CLASSES.index("standing")
_POINT_WEIGHTS = [3 if name.endswith(("elbow", "wrist")) else 1 for name in KEYPOINTS]  # the hard ones
_READABLE_PX = 12  # smaller heads teach presence only
_NO_POINTS = np.full((len(KEYPOINTS), 3), np.nan, np.float32)
_NO_CLASSES = np.full(len(CLASSES), np.nan, np.float32)


def people_in(
    scenes: list[Scene], *, real: bool = True, showing: str | None = None, armed: bool = False
) -> list[Who]:
    """The scenes' people, those `showing` a class, those with a labelled wrist, or the false heads."""
    found = []
    for scene in scenes:
        people = scene.people
        wanted = people["score"] >= SURE_SCORE if real else people["score"] < DOUBT_SCORE
        wanted &= people["head"][:, 2] >= (_READABLE_PX if showing or armed else 8 if real else 0)
        if showing:
            wanted &= people["classes"][:, CLASSES.index(showing)] > 0.5
        if armed:
            wanted &= (people["keypoints"][:, LEFT_ARM[2] : LEFT_ARM[2] + 2, 2] == 1).any(1)
        found += [(scene, int(index)) for index in np.flatnonzero(wanted)]
    return found


@dataclass
class Crops:
    people: Mix[Who]
    zoom: float = 1.0
    false_heads: Mix[Who] | None = None
    arms: Mix[Arm] | None = None

    def __call__(self, rng: np.random.Generator) -> dict[str, Image]:
        if self.false_heads and rng.random() < 0.14:
            return self._nobody(self.false_heads, rng)
        scene, index = self.people.pick(rng)
        person = scene.people[index]
        head, spread = person["head"], 0.07 if rng.random() < 0.8 else 0.16
        seen = np.array(
            [*(head[:2] + rng.normal(0, spread, 2) * head[2]), head[2] * math.exp(rng.normal(0, 0.13))]
        )
        turn = random_turn(rng)
        to_offsets = np.linalg.inv(turn).T / seen[2]
        points, classes = _NO_POINTS.copy(), _NO_CLASSES.copy()
        if head[2] >= _READABLE_PX:
            points, classes = (
                person["keypoints"][MIRRORED if turn[0, 0] < 0 else slice(None)].copy(),
                person["classes"].copy(),
            )
            points[:, :2] = offset_to_crop((points[:, :2] - seen[:2]) @ to_offsets)
        correction = [1, *((head[:2] - seen[:2]) @ to_offsets), math.log(head[2] / seen[2])]
        pixels = self._cut(scene, seen, turn, rng)
        if rng.random() < 0.3:
            self._hide_body(pixels, points, classes, rng)
        if self.arms and classes[_HAND] < 0.1 and rng.random() < 0.3:
            for _ in range(rng.integers(1, 4)):
                behind, index = self.people.pick(rng)
                pixels = paste_behind(pixels, behind, behind.people["head"][index], self.zoom, rng)
        if self.arms and classes[_HAND] < 0.1 and rng.random() < 0.3:
            pixels = self._with_arm(self.arms.pick(rng), pixels, points, classes, rng)
        points[((points[:, :2] < 0) | (points[:, :2] > CROP_WH)).any(1)] = (np.nan, np.nan, 0)
        return {
            "pixels": pixels,
            "head": np.array(correction, np.float32),
            "keypoints": points,
            "classes": classes,
            "classroom": np.array(scene.classroom),
        }

    def _hide_body(self, pixels: Image, points: Floats, classes: Floats, rng: np.random.Generator) -> None:
        """Behind a desk or the pupils in front. Someone with little of their body in view is seated."""
        hidden_px, (scene, index) = rng.uniform(5, 30), self.people.pick(rng)
        rows = round(hidden_px * self.zoom)
        front = cut(scene.picture, scene.people["head"][index], random_turn(rng), self.zoom)
        top = rng.choice([round(24 * self.zoom), len(front) - rows])
        pixels[-rows:] = np.roll(front[top : top + rows], rng.integers(front.shape[1]), 1)
        points[points[:, 1] > CROP_WH[1] - hidden_px] = (np.nan, np.nan, 0)
        classes[_STANDING] *= np.interp(hidden_px, (11, 17), (1, 0))

    def _with_arm(
        self, arm: Arm, pixels: Image, points: Floats, classes: Floats, rng: np.random.Generator
    ) -> Image:
        joints = LEFT_ARM + rng.integers(2)
        shoulder = crop_to_offset(points[joints[0], :2])
        if not 0.3 < abs(shoulder[0]) < 1.3:  # unlabelled, or seen from the side
            return pixels
        offsets, raised, own = random_arm(rng, shoulder)
        if raised and rng.random() < 0.17:
            return paste_arm(pixels, decoy(arm, rng), offsets, self.zoom, rng, dressed=False)
        if own:
            points[joints] = np.column_stack([offset_to_crop(offsets), np.ones(3)]) if raised else np.nan
            classes[_HAND], classes[-len(DETAILS) :] = raised, np.nan
        return paste_arm(pixels, arm, offsets, self.zoom, rng, dressed=True)

    def _cut(self, scene: Scene, head: Image, turn: Image, rng: np.random.Generator) -> Image:
        if rng.random() < 0.65:
            return cut(scene.picture, head, turn, self.zoom)
        coarse, factor = scene.picture.shrunk(head[2] / rng.uniform(9, 16))  # as from a back row
        return cut(Pyramid(coarse), head / factor, turn, self.zoom)

    def _nobody(self, false_heads: Mix[Who], rng: np.random.Generator) -> dict[str, Image]:
        while True:
            beside = rng.random() < 0.35
            scene, index = (self.people if beside else false_heads).pick(rng)
            head = scene.people["head"][index]
            shift = rng.normal(0, 1.5 if beside else 0.08, 2) * head[2]
            seen = np.array([*(head[:2] + shift), head[2] * math.exp(rng.normal(0, 0.13))])
            others = scene.people["head"][scene.people["score"] >= DOUBT_SCORE]
            near = np.hypot(*(others[:, :2] - seen[:2]).T) < 0.6 * others[:, 2]
            if (
                scene.complete
                and not on_unlabelled(scene.people, seen[None])[0]
                and not (near & (abs(np.log(others[:, 2] / seen[2])) < 0.8)).any()
            ):
                pixels = self._cut(scene, seen, random_turn(rng), rng)
                return {
                    "pixels": pixels,
                    "head": np.array([0, np.nan, np.nan, np.nan], np.float32),
                    "keypoints": _NO_POINTS,
                    "classes": _NO_CLASSES,
                    "classroom": np.array(False),
                }


def _mean_where_known(losses: Tensor, labels: Tensor) -> Tensor:
    known = labels.isfinite()
    return (losses * known).sum() / known.sum().clamp(min=1)


def _yes_or_no(logits: Tensor, labels: Tensor) -> Tensor:
    return _mean_where_known(
        functional.binary_cross_entropy_with_logits(logits, labels.nan_to_num(), reduction="none"), labels
    )


def pose_loss(outputs: dict[str, Tensor], batch: Batch, cells_px: Tensor) -> dict[str, Tensor]:
    head, classes, states = batch["head"], batch["classes"], len(HEAD_STATES)
    points_px, visible = batch["keypoints"][..., :2].nan_to_num(), batch["keypoints"][..., 2]
    trust = batch["keypoints"][..., 0].isfinite() * visible.nan_to_num(1) * visible.new_tensor(_POINT_WEIGHTS)
    bump = (-(points_px[:, :, None] - cells_px).square().sum(3) / 40).softmax(2)
    point_losses = (
        0.25 * (outputs["keypoints"] - points_px).abs().sum(2)
        - (bump * outputs["heat"].log_softmax(2)).sum(2) / 2
    )
    # Each half must name the state alone, or looks would do all the work and fail in a new room.
    by_look, by_layout = (
        -(classes[:, :states].nan_to_num() * (2 * outputs[half][:, :states]).log_softmax(1)).sum(1)
        for half in ("by_look", "by_layout")
    )
    return {
        "person": 2 * _yes_or_no(outputs["head"][:, 0], head[:, 0]),
        "head": 4 * _mean_where_known((outputs["head"] - head.nan_to_num()).abs()[:, 1:], head[:, 1:]),
        "points": 0.8 * (point_losses * trust).sum() / trust.sum().clamp(min=1),
        "visible": _yes_or_no(outputs["visible"], visible),
        "state": 1.5 * _mean_where_known(by_look, classes[:, 0]),
        "layout": _mean_where_known(by_layout, classes[:, 0].where(batch["classroom"], torch.nan)),
        "acts": 4 * _yes_or_no(outputs["classes"][:, states : states + 2], classes[:, states : states + 2]),
        "details": 2 * _yes_or_no(outputs["classes"][:, states + 2 :], classes[:, states + 2 :]),
    }
