"""The stock stack's two networks alone: YOLOv5s for behaviours, and YOLO11n-pose."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from edge.arrays import Floats, Image

SIZES_HW = {"behaviours": (384, 640), "pose": (736, 1280)}
RUNTIMES = ("ONNX Runtime", "OpenVINO float", "OpenVINO INT8")


def pixels_for(name: str, image: Image) -> Floats:
    return np.asarray(cv2.dnn.blobFromImage(image, 1 / 255, SIZES_HW[name][::-1], swapRB=True), np.float32)


def _network(runtime: str, folder: Path, name: str, threads: int, pixels: Floats) -> Callable[[], object]:
    if runtime == "ONNX Runtime":
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return partial(
            onnxruntime.InferenceSession(folder / f"{name}.onnx", options).run, None, {"images": pixels}
        )
    import openvino

    path = folder / (f"{name}.int8.xml" if runtime.endswith("INT8") else f"{name}.onnx")
    return partial(openvino.Core().compile_model(path, "CPU", {"INFERENCE_NUM_THREADS": threads}), pixels)


def peer(runtime: str, folder: Path, threads: int, image: Image) -> Callable[[], object]:
    """One frame's work. Decoding, scaling, suppression and tracking are left out, in the peer's favour."""
    networks = [_network(runtime, folder, name, threads, pixels_for(name, image)) for name in SIZES_HW]
    return lambda: [network() for network in networks]
