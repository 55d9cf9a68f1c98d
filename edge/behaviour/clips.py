"""A few seconds of one person, as the temporal network reads them."""

import numpy as np

from edge.arrays import Bools, Floats, Ints
from edge.vision.names import CLASSES

CLIP_S, STEPS = 3.0, 15
POSE_FEATURES = 2 * 7
FEATURES = POSE_FEATURES + 2 + len(CLASSES)
_LEAST_READ = 0.8


def clip_steps(durations_s: Floats, read: Bools) -> tuple[Ints, Ints]:
    """Each whole clip's person, and its (clips, STEPS) samples. `read` is (samples, people)."""
    times_s = (np.arange(int(durations_s.sum() / CLIP_S + 1e-6) * STEPS) + 0.5) * CLIP_S / STEPS
    steps = durations_s.cumsum().searchsorted(times_s).reshape(-1, STEPS)
    clips, people = np.nonzero(read[steps].mean(1) >= _LEAST_READ)
    steps, seen = steps[clips], read[steps[clips], people[:, None]]
    # A step in which the person was hidden repeats the last in which they were not.
    latest = np.maximum.accumulate(np.where(seen, np.arange(STEPS), seen.argmax(1)[:, None]), 1)
    return people, np.take_along_axis(steps, latest, 1)


def clip_features(heads_xy: Floats, joints_xy: Floats, chances: Floats) -> Floats:
    """(clips, FEATURES, STEPS), from (clips, STEPS) of heads, of ARM_JOINTS and of CLASSES."""
    necks = joints_xy[:, :, :2].mean(2)
    points = np.concatenate([heads_xy[:, :, None], joints_xy], 2) - necks[:, :, None]
    sizes = np.linalg.norm(points[:, :, :5], axis=3).mean((1, 2)).clip(1e-6)[:, None, None]
    travel = (heads_xy - heads_xy.mean(1, keepdims=True)) / sizes / 4
    steps = [points.reshape(len(points), STEPS, POSE_FEATURES) / sizes, travel, chances]
    return np.concatenate(steps, 2).transpose(0, 2, 1).astype(np.float32)
