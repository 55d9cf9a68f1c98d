"""Runs a pose network over every person in a set, to label what the set does not."""

import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import nn

from edge.arrays import Floats
from edge.ops.measures import average_precision
from edge.vision.crops import crop_to_offset, cut
from edge.vision.names import CLASSES, HEAD_STATES
from tools.train.batches import DEVICE
from tools.train.crops import MIRRORED, Who, people_in
from tools.train.loop import mixed_precision
from tools.train.scenes import Scene

log = logging.getLogger(__name__)
_AT_ONCE = 512 if DEVICE.type == "cuda" else 32
_DOUBT = 0.3 * np.isin(CLASSES, HEAD_STATES)  # sets draw the lines between head states differently


@torch.no_grad()
def _read(teacher: nn.Module, people: list[Who], zoom: float) -> tuple[Floats, Floats]:
    """Keypoints in the crop and class probabilities, averaged over each crop and its mirror image."""
    with ThreadPoolExecutor() as pool:
        crops = list(
            pool.map(lambda who: cut(who[0].picture, who[0].people["head"][who[1]], None, zoom), people)
        )
    pixels = torch.from_numpy(np.stack(crops)).to(DEVICE)
    with mixed_precision():
        plain, mirrored = teacher(pixels), teacher(pixels.flip(2))
    points = mirrored["keypoints"][:, MIRRORED]
    points[..., 0] = pixels.shape[2] / zoom - points[..., 0]
    agreement = torch.exp(-((points - plain["keypoints"]).norm(dim=2) / 16).square())
    visible = (plain["visible"] + mirrored["visible"][:, MIRRORED]).div(2).sigmoid() * agreement
    logits, states = (plain["classes"] + mirrored["classes"]) / 2, len(HEAD_STATES)
    classes = torch.cat([logits[:, :states].softmax(1), logits[:, states:].sigmoid()], 1)
    return torch.cat(
        [(points + plain["keypoints"]) / 2, visible[..., None]], 2
    ).cpu().numpy(), classes.cpu().numpy()


def label_poses(teacher: nn.Module, name: str, scenes: list[Scene], zoom: float) -> None:
    """Fill in whatever the set itself left unlabelled."""
    people, checks = people_in(scenes), []
    for start in range(0, len(people), _AT_ONCE):
        chunk = people[start : start + _AT_ONCE]
        for (scene, index), points, classes in zip(chunk, *_read(teacher, chunk, zoom), strict=True):
            person = scene.people[index]
            if scene.held_out:
                checks.append((person["classes"].copy(), classes))
            points[:, :2] = person["head"][:2] + crop_to_offset(points[:, :2]) * person["head"][2]
            person["keypoints"] = np.where(
                np.isfinite(person["keypoints"][:, :1]), person["keypoints"], points
            )
            given = person["classes"]
            person["classes"] = np.where(np.isfinite(given), given + _DOUBT * (classes - given), classes)
    log.info("labelled %d people in %s", len(people), name)
    if name == "rooms" and checks:
        truths, guesses = np.array(checks).transpose(1, 2, 0)
        for label, truth, guess in zip(CLASSES, truths, guesses, strict=True):
            if (truth == 1).any():
                known = np.isfinite(truth)
                log.info(
                    "validation AP, %s: %.3f",
                    label,
                    average_precision(guess[known], truth[known] == 1, int((truth == 1).sum())),
                )
