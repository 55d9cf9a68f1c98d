"""python -m tools.bench.export_peer WEIGHTS FRAMES OUT writes the peer's files. Run it in a venv of its own.

Ultralytics is AGPL, and reports home unless told not to. The detector is untrained, as only its time matters.
"""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

import cv2

from tools.bench.peer import SIZES_HW, pixels_for


def main(weights: Path, frames: Path, out: Path) -> None:
    os.environ["YOLO_OFFLINE"] = "True"
    import nncf
    import openvino
    from ultralytics import YOLO

    images: list[Any] = [cv2.imread(str(path)) for path in sorted(frames.glob("*.jpg"))[:8]]
    out.mkdir(parents=True, exist_ok=True)
    models = {"pose": YOLO(shutil.copy(weights, out / "pose.pt")), "behaviours": YOLO("yolov5s.yaml")}
    for name, model in models.items():
        shutil.move(
            model.export(format="onnx", imgsz=SIZES_HW[name], opset=17, simplify=False), out / f"{name}.onnx"
        )
        inputs = nncf.Dataset([pixels_for(name, image) for image in images])
        quantised = nncf.quantize(
            openvino.convert_model(out / f"{name}.onnx"),
            inputs,
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(images),
        )
        openvino.save_model(quantised, out / f"{name}.int8.xml")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
