"""python -m tools.evaluate.adapting --data DIR teaches the blue room from 10 frames, and scores the rest.

The site models that it fits are thrown away. docs/adapting.md gives the method.
"""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edge.arrays import Floats, Image, Ints
from edge.capture.frames import read_picture
from edge.inference.engines import Engines, open_engines, user_cache
from edge.inference.site import LinearHead
from edge.ops.adapt.choosing import Candidate, candidate, choose
from edge.ops.adapt.fitting import Examples, examples_of, fit_behaviour
from edge.vision.hands import with_own_hands
from edge.vision.light import unveiled
from edge.vision.matching import NOBODY, in_boxes
from edge.vision.names import BEHAVIOURS
from edge.vision.people import People
from edge.vision.perspective import with_heights
from edge.vision.reading import class_chances, read_picture_fully, run_pose
from tools.evaluate.pictures import class_ap
from tools.train import sets

_FRAMES, _SEEDS, _POOL_SHARE = 10, 5, 0.7


@dataclass(frozen=True)
class _Frame:
    candidate: Candidate
    examples: Examples
    truths: Floats  # of every labelled pupil
    rows: Ints  # each one's row in `people`, or NOBODY
    people: People
    outputs: dict[str, Floats]

    def guesses(self, heads: dict[str, LinearHead]) -> Floats:
        people = with_own_hands(replace(self.people, classes=class_chances(self.outputs, heads)))
        classes = with_heights(people, self.candidate.size_wh).classes
        return np.where((self.rows == NOBODY)[:, None], np.nan, classes[self.rows])


def _frame(engines: Engines, image: Image, boxes: Floats, truths: Floats) -> _Frame | None:
    names = [BEHAVIOURS[np.nanargmax(truth)] for truth in truths]
    seen, examples = candidate(engines, "", image), examples_of(engines, [(image, boxes, names)], BEHAVIOURS)
    if not seen or not examples:
        return None
    people = read_picture_fully(engines, image, 0.05)
    outputs = run_pose(engines.pose, unveiled(image), people.heads)
    return _Frame(seen, examples, truths, in_boxes(people.heads, people.scores, boxes), people, outputs)


def _mean_ap(frames: Sequence[_Frame], heads: dict[str, LinearHead]) -> float:
    guesses = np.vstack([frame.guesses(heads) for frame in frames])
    truths = np.vstack([frame.truths for frame in frames])
    return float(
        np.mean([class_ap(truths[:, column], guesses[:, column]) for column in range(len(BEHAVIOURS))])
    )


def _taught(frames: Sequence[_Frame]) -> dict[str, LinearHead]:
    parts = [
        (np.full(len(each.frames), index), each.truths, each.logits, each.features)
        for index, each in enumerate(frame.examples for frame in frames)
    ]
    examples = Examples(*map(np.concatenate, zip(*parts, strict=True)))
    return {name: head for name in BEHAVIOURS if (head := fit_behaviour(examples, name).head)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.evaluate.adapting")
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    labelled = sets.room_people(parser.parse_args().data, "blue")
    with open_engines("auto", user_cache()) as engines:
        read = (
            _frame(engines, read_picture(path), people["body"], people["classes"][:, : len(BEHAVIOURS)])
            for path, people, _ in labelled
            if len(people)
        )
        frames = [frame for frame in read if frame]
    figures: dict[str, list[tuple[float, float]]] = {"by uncertainty": [], "at random": []}
    for seed in range(_SEEDS):
        pool = [
            frames[index]
            for index in np.random.default_rng(seed).permutation(len(frames))[
                : round(_POOL_SHARE * len(frames))
            ]
        ]
        chosen = {id(each) for each in choose([frame.candidate for frame in pool], _FRAMES)}
        ways = ([frame for frame in pool if id(frame.candidate) in chosen], pool[:_FRAMES])
        used = {id(frame) for way in ways for frame in way}
        rest = [frame for frame in frames if id(frame) not in used]
        for pairs, way in zip(figures.values(), ways, strict=True):
            pairs.append((_mean_ap(rest, {}), _mean_ap(rest, _taught(way))))
    print(
        "| Frames chosen | Mean AP before | After | Error removed: mean | Least | Most |\n" + "|---" * 6 + "|"
    )
    for name, pairs in figures.items():
        before, after = np.transpose(pairs)
        removed = (after - before) / (1 - before)
        shares = " | ".join(f"{share:.0%}" for share in (removed.mean(), removed.min(), removed.max()))
        print(f"| {name} | {before.mean():.3f} | {after.mean():.3f} | {shares} |")


if __name__ == "__main__":
    main()
