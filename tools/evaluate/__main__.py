"""python -m tools.evaluate --data DIR prints every accuracy figure in the model card."""

import argparse
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edge.inference.cpu import CpuEngine
from edge.inference.engines import GRAPHS, Engines, graph_for
from edge.inference.manifest import SHIPPED, load_manifest
from edge.messages.types import Backend
from edge.vision.crops import CROP_WH
from edge.vision.reading import read_picture_fully
from tools.evaluate.peer import Peer
from tools.evaluate.pictures import TESTS, Mistakes, Reader, expression_accuracy

_SHEET_COLUMNS = 16


def _on_cpu(backend: Backend, folder: Path) -> Engines:
    """A backend's graphs on ONNX Runtime, which can execute TensorRT's too."""
    detect, pose = (CpuEngine(graph_for(backend, name, folder)) for name in ("detect", "pose"))
    return Engines(detect, pose, load_manifest(folder), backend, "CPU", agreement=float("nan"))


def _write_sheet(mistakes: Mistakes, path: Path) -> None:
    rows = []
    for kind, crops in sorted(mistakes.crops.items()):
        row = np.zeros((CROP_WH[1] + 16, CROP_WH[0] * _SHEET_COLUMNS, 3), np.uint8)
        worst = np.hstack([crop for _, crop in sorted(crops, key=lambda pair: -pair[0])[:_SHEET_COLUMNS]])
        row[16:, : worst.shape[1]] = worst
        rows.append(
            cv2.putText(row, f"{kind} ({len(crops)})", (2, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255,) * 3)
        )
    cv2.imwrite(str(path), np.vstack(rows))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.evaluate")
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--engines", type=Path, default=SHIPPED)
    parser.add_argument(
        "--split",
        choices=["test", "validation"],
        default="test",
        help="choose between runs on validation only",
    )
    parser.add_argument("--only", nargs="+", choices=[*TESTS, "faces"], default=[*TESTS, "faces"])
    parser.add_argument(
        "--readers", nargs="+", choices=list(GRAPHS), default=["cpu-int8", "tensorrt-int8", "cpu-float"]
    )
    parser.add_argument("--sheet", type=Path, help="write the first reader's worst mistakes to this picture")
    parser.add_argument("--peer", type=Path, help="add the stock stack, from tools.bench.export_peer")
    args = parser.parse_args()
    if args.sheet and args.split == "test":
        parser.error("--sheet needs --split validation: the test pictures are for reporting only")
    readers: dict[str, Reader] = {
        backend: partial(read_picture_fully, _on_cpu(backend, args.engines), min_score=0.05)
        for backend in args.readers
    }
    if args.peer:
        readers["peer"] = Peer(args.peer)
    mistakes = [Mistakes() for _ in readers]
    print(f"| {args.split} | {' | '.join(readers)} |\n|---|{'---|' * len(readers)}")
    for name in filter(TESTS.__contains__, args.only):
        runs = [
            TESTS[name](read, args.data, args.split, kept)
            for read, kept in zip(readers.values(), mistakes, strict=True)
        ]
        for figures in zip(*runs, strict=True):
            print(f"| {figures[0][0]} | {' | '.join(f'{value:.3f}' for _, value in figures)} |", flush=True)
    if "faces" in args.only:
        engines = (CpuEngine(graph_for(backend, "expression", args.engines)) for backend in args.readers)
        shares = (f"{expression_accuracy(engine, args.data, args.split):.3f}" for engine in engines)
        print(f"| Expressions right, FER2013 | {' | '.join(shares)} |")
    if args.sheet:
        _write_sheet(mistakes[0], args.sheet)


if __name__ == "__main__":
    main()
