"""Clips for the temporal network: JHMDB's skeletons, or videos read by the shipped engines."""

import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.arrays import Floats
from edge.behaviour.actions import ACTIONS
from edge.behaviour.clips import CLIP_S, POSE_FEATURES, STEPS, clip_features, clip_steps
from edge.capture.video import VideoFile
from edge.errors import InputError
from edge.inference.engines import Engines, open_engines, user_cache
from edge.vision.following import Follower
from edge.vision.heads import apart_sizes
from edge.vision.names import ARM_JOINTS, CLASSES
from edge.vision.people import People

_JHMDB_FACE, _JHMDB_JOINTS, _JHMDB_FPS = 2, [4, 3, 8, 7, 12, 11], 30
_STEP_S = CLIP_S / STEPS
_HELD_OUT_EVERY = 5
_OTHER = "other"
# EduNet's folders, where their names hold more or less than ours.
_ALIASES = {
    "readingbook": "reading",
    "writingontextbook": "writing",
    "holdingmobilephone": "holding_phone",
} | {
    "explainingthesubject": "explaining",
    "walkinginclassroom": "walking",
}


@dataclass(frozen=True)
class Clips:
    features: Floats
    names: NDArray[np.str_]

    @staticmethod
    def of(named: list[tuple[Floats, str]]) -> "Clips":
        names = [name for features, name in named for _ in features]
        return Clips(np.concatenate([features for features, _ in named]), np.array(names))


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] != "numpy" or name not in ("_reconstruct", "ndarray", "dtype", "scalar"):
            raise pickle.UnpicklingError(f"{module}.{name} is not part of an array")
        return super().find_class(module, name)


def _skeleton_clips(pose: Floats, starts: range, speed: float = 1) -> Floats:
    """JHMDB's clips last about a second, so each is played forwards and back to fill ours."""
    frames = np.array(starts)[:, None] + np.round(np.arange(STEPS) * _STEP_S * _JHMDB_FPS * speed).astype(int)
    played = pose[np.pad(np.arange(len(pose)), (0, frames.max()), "reflect")[frames]]
    chances = np.zeros((*frames.shape, len(CLASSES)))
    features = clip_features(played[:, :, _JHMDB_FACE], played[:, :, _JHMDB_JOINTS], chances)
    features[:, POSE_FEATURES:] = 0  # its skeletons are centred, and so do not travel
    return features


def jhmdb_clips(data: Path) -> tuple[Clips, Clips]:
    """Split 1. Training adds a class of frozen frames, as most pupils do nothing most of the time."""

    def split(name: str) -> list[tuple[Floats, str]]:
        with (data / f"jhmdb/data/JHMDB/GT_{name}_1.pkl").open("rb") as file:
            clips = _ArraysOnly(file).load()
        names = ["clapping" if label == "clap" else str(label) for label in clips["label"]]
        return list(zip(clips["pose"], names, strict=True))

    training = [
        (_skeleton_clips(pose, range(0, 12, 2), speed), name if speed else _OTHER)
        for pose, name in split("train")
        for speed in (0, 0.8, 1, 1.2)
    ]
    return Clips.of(training), Clips.of(
        [(_skeleton_clips(pose, range(1)), name) for pose, name in split("test")]
    )


def _main_person(engines: Engines, video: Path) -> Iterator[People]:
    """The largest person, followed for as long as they stay in view."""
    follower, last = Follower(engines), People.nobody()
    for step, image in enumerate(VideoFile(video).sample(_STEP_S)):
        people = People.nobody() if image is None else follower.look(image, step * _STEP_S)
        if people:
            same = (apart_sizes(last.heads, people.heads) < 1).any(0)
            last = people[np.array([(people.heads[:, 2] * people.scores * (1 + 9 * same)).argmax()])]
        yield last if people else people


def _video_clips(engines: Engines, video: Path) -> Floats:
    samples = list(_main_person(engines, video))
    samples = [
        samples[step] for step in np.pad(range(len(samples)), (0, max(STEPS - len(samples), 0)), "reflect")
    ]
    found, seen = np.array([bool(person) for person in samples]), People.joined(samples)
    rows = (found.cumsum() - 1)[clip_steps(np.full(len(found), _STEP_S), found[:, None])[1]]
    return clip_features(
        seen.heads[rows][..., :2], seen.keypoints[rows][:, :, ARM_JOINTS, :2], seen.classes[rows]
    )


def _action_of(folder: Path) -> str:
    known = [name for names in ACTIONS.values() for name in names] + [_OTHER]
    spellings = {name.replace("_", ""): name for name in known} | _ALIASES
    if (name := spellings.get(re.sub(r"[\W_]", "", folder.name.lower()))) is None:
        raise InputError(f"{folder}: is not named after an action; use one of {', '.join(known)}")
    return name


def folder_clips(folder: Path) -> tuple[Clips, Clips]:
    """Every fifth video of each action is held out whole."""
    actions = {path: _action_of(path) for path in sorted(folder.glob("[!.]*")) if path.is_dir()}
    if len(set(actions.values())) < 2:
        raise InputError(f"{folder}: needs a folder of videos for each of at least two actions")
    training, test = list[tuple[Floats, str]](), list[tuple[Floats, str]]()
    with open_engines("auto", user_cache()) as engines:
        for path, name in actions.items():
            videos = [
                file for file in sorted(path.glob("[!.]*")) if file.suffix not in (".db", ".ini", ".txt")
            ]
            clips = [features for video in videos if len(features := _video_clips(engines, video))]
            if len(clips) < 2:
                raise InputError(f"{path}: needs at least two videos in which somebody is found")
            for index, features in enumerate(clips):
                (test if index % _HELD_OUT_EVERY == 1 else training).append((features, name))
    return Clips.of(training), Clips.of(test)
