"""python -m tools.train STEP --work DIR. docs/training.md describes the steps."""

import argparse
import logging
import os
import shutil
from pathlib import Path

import cv2

from tools.train import expression, rendered, sets, students
from tools.train.batches import DEVICE
from tools.train.loop import Run
from tools.train.scenes import save_set


def prepare(data: Path, work: Path) -> None:
    for name, read in sets.READERS.items():
        save_set(work, name, list(read(data)))
    save_set(work, "rendered", list(rendered.scenes()))
    expression.prepare(data, work)
    for given in work.glob("*.given.npz"):
        shutil.copy(given, str(given).replace(".given.", ".taught."))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.train")
    parser.add_argument(
        "step",
        choices=[
            "prepare",
            "unpack",
            "teach-heads",
            "teach-pose",
            "self-teach",
            "teach-arms",
            "detect",
            "pose",
            "mine",
            "expression",
            "export",
        ],
    )
    parser.add_argument(
        "--data", type=Path, required=True, help="the folder of data sets and pretrained networks"
    )
    parser.add_argument(
        "--work", type=Path, required=True, help="a folder outside the repository for labels and checkpoints"
    )
    parser.add_argument("--minutes", type=float, default=50)
    parser.add_argument(
        "--workers", type=int, default=(os.cpu_count() or 2) // 2, help="processes that make batches"
    )
    parser.add_argument(
        "--engines", type=Path, default=Path("engines"), help="where export writes and unpack reads"
    )
    parser.add_argument("--fine", action="store_true", help="adjust trained weights gently")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%X")
    args.work.mkdir(parents=True, exist_ok=True)
    cv2.setNumThreads(0)  # its thread pool does not survive the fork into loader processes
    run = Run(
        args.work,
        args.data / "pretrained",
        args.minutes,
        args.workers,
        1 if DEVICE.type == "cuda" else 1 / 8,
        args.fine,
    )
    if args.step == "prepare":
        prepare(args.data, args.work)
    elif args.step == "unpack":
        students.unpack(args.work, args.engines)
    elif args.step == "export":
        from tools.train.export import export  # needs the daemon's own dependencies

        export(args.work, args.engines)
    elif args.step == "teach-arms":
        from tools.train.landmarks import teach_arms  # needs LiteRT

        for name in students.REAL_SETS:
            teach_arms(run, name)
    elif args.step.startswith("teach"):
        from tools.train import teachers  # needs transformers

        (teachers.teach_heads if args.step == "teach-heads" else teachers.teach_pose)(run)
    else:
        {
            "detect": students.train_detect,
            "pose": students.train_pose,
            "mine": students.mine,
            "expression": expression.train_expression,
            "self-teach": students.self_teach,
        }[args.step](run)


if __name__ == "__main__":
    main()
