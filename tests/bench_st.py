"""python -m tests.bench_st DATA codes 20 scripted lessons, whose detections err as the engines really do.

Each pupil's reading is drawn from what the engines said about pupils with the same label in the blue
room, and is held for some seconds. A pupil whom they missed there is missing here.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from edge.inference.engines import open_engines, user_cache
from edge.lesson.st import analyse_codes
from edge.room.room import Sample
from edge.vision.names import BEHAVIOURS
from edge.vision.people import Sight
from edge.vision.reading import read_picture_fully
from tests.builders import SIZE_WH, classroom, heads_of, people_at, replay, teacher_seen
from tools.evaluate.pictures import Mistakes, room_readings

SECONDS, HELD_S = 45 * 60, 3
TEACHER_WRONG = 0.17  # no real teacher is labelled, so this is the paper's rate for keypoints alone
# Each part's code, the teacher's action, and the odds of BEHAVIOURS for a pupil.
PARTS = {
    "lecture": ("T", "explaining", (0.86, 0.08, 0.06, 0, 0)),
    "notes": ("T", "writing_on_board", (0.4, 0.55, 0.05, 0, 0)),
    "media": ("T", "showing_media", (0.9, 0.05, 0.05, 0, 0)),
    "answer": ("S", "silent", (0.8, 0.08, 0.12, 0, 0)),
    "desk work": ("S", "silent", (0.12, 0.8, 0.08, 0, 0)),
    "discussion": ("S", "silent", (0.25, 0.15, 0.6, 0, 0)),
}
# The mean seconds of a T part and of an S part, for each type of lesson.
PACES = ((300, 50), (70, 330), (50, 50), (200, 200))


def plan(rng, pace):
    parts, turn = [], 0
    while len(parts) < SECONDS:
        kind = rng.choice([name for name, (code, *_) in PARTS.items() if code == "TS"[turn]])
        parts, turn = parts + [kind] * int(pace[turn] * rng.uniform(0.5, 1.5)), 1 - turn
    return parts[:SECONDS]


def samples(rng, parts, real, *_):
    room = classroom(5, 6, int(rng.integers(99)))
    camera, places = room.pupils_camera(SIZE_WH), np.array(list(room.seats().values()))
    for second, part in enumerate(parts):
        _, action, odds = PARTS[part]
        if second == 0 or part != parts[second - 1]:
            speaker = rng.integers(len(places))
        if second % HELD_S == 0 or part != parts[second - 1]:
            doing = rng.choice(len(odds), len(places), p=odds)
            doing[speaker] = BEHAVIOURS.index("standing") if part == "answer" else doing[speaker]
            classes = np.array([rng.choice(real[behaviour]) for behaviour in doing])
            shown = (
                action if rng.random() > TEACHER_WRONG else "silent" if action != "silent" else "explaining"
            )
        heights_m = np.where(doing == BEHAVIOURS.index("standing"), 1.48, 1.11)
        heads = heads_of(camera, np.column_stack([places, heights_m]))
        heads += rng.normal(0, 0.06, heads.shape) * heads[:, 2:]
        people = replace(people_at(heads, [set()] * len(heads)), classes=classes)[np.isfinite(classes[:, 0])]
        yield Sample(second, 1, {"front": Sight(people, SIZE_WH), "back": teacher_seen(room, shown)})


def main():
    with open_engines("auto", user_cache()) as engines:
        read = partial(read_picture_fully, engines, min_score=0.5)
        truths, guesses = room_readings(read, Path(sys.argv[1]), "test", Mistakes())
    real = [guesses[truths[:, column] == 1] for column in range(len(BEHAVIOURS))]
    intervals, types = [], []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        parts = plan(rng, PACES[seed % len(PACES)])
        pupils = np.reshape([PARTS[part][0] == "S" for part in parts], (-1, 30)).mean(1) >= 0.5
        truth = analyse_codes("".join("TS"[int(turn)] for turn in pupils), True)
        scene = SimpleNamespace(cameras=None, teaching=True, samples=partial(samples, rng, parts, real))
        found = replay(scene, SECONDS)[0].st
        intervals += [first == second for first, second in zip(truth.codes, found.codes, strict=True)]
        types.append(found.type == truth.type)
        print(*(f"{st.type}, Rt {st.rt:.2f}, Ch {st.ch:.2f}" for st in (truth, found)), sep=" read as ")
    print(f"{np.mean(intervals):.1%} of intervals right, and {sum(types)} of {len(types)} types")


if __name__ == "__main__":
    main()
