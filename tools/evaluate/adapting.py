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
from edge.inference.engines import Engines, Models, open_engines, user_cache
from edge.inference.manifest import SHIPPED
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
from tools.evaluate.measures import f1
from tools.evaluate.pictures import class_ap
from tools.train import sets

_HAND = BEHAVIOURS.index("hand_raised")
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


def _figures(frames: Sequence[_Frame], heads: dict[str, LinearHead]) -> list[float]:
    """Each behaviour's AP, then the raised hands' F1."""
    guesses = np.vstack([frame.guesses(heads) for frame in frames]).T
    truths = np.vstack([frame.truths for frame in frames]).T
    hands = truths[_HAND] == 1
    return [*map(class_ap, truths, guesses), f1(guesses[_HAND] > 0.5, hands, int(hands.sum()))]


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
    parser.add_argument("--room", default="blue", choices=("blue", "white"), help="white, while developing")
    parser.add_argument("--engines", type=Path, default=SHIPPED, help="ones that did not train on the room")
    args = parser.parse_args()
    labelled = sets.room_people(args.data, args.room)
    with open_engines("auto", user_cache(), folder=args.engines, models=Models(parts=True)) as engines:
        read = (
            _frame(engines, read_picture(path), people["body"], people["classes"][:, : len(BEHAVIOURS)])
            for path, people, _ in labelled
            if len(people)
        )
        frames = [frame for frame in read if frame]
    figures: dict[str, list[list[float]]] = {"no site model": [], "by uncertainty": [], "at random": []}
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
        for rows, heads in zip(figures.values(), ({}, *map(_taught, ways)), strict=True):
            rows.append(_figures(rest, heads))
    print(
        "| Frames chosen |",
        " | ".join(BEHAVIOURS),
        "| Hand F1 | Mean AP | Error removed |\n" + "|---" * 9 + "|",
    )
    errors = {name: 1 - np.array(rows)[:, :-1].mean(1) for name, rows in figures.items()}
    for name, rows in figures.items():
        removed = 1 - errors[name] / errors["no site model"]
        means = " | ".join(f"{mean:.3f}" for mean in (*np.mean(rows, 0), 1 - errors[name].mean()))
        print(f"| {name} | {means} | {removed.mean():.1%} ({removed.min():.0%} to {removed.max():.0%}) |")


if __name__ == "__main__":
    main()
