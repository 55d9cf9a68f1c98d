"""The temporal network. It is so small that it always runs in float on the CPU."""

from functools import cache
from pathlib import Path

import onnx

from edge.arrays import Floats
from edge.errors import InputError
from edge.inference.cpu import CpuEngine
from edge.inference.manifest import SHIPPED


class Temporal:
    def __init__(self, model: onnx.ModelProto) -> None:
        self.classes = {entry.key: entry.value for entry in model.metadata_props}["actions"].split(",")
        self._engine = CpuEngine(model, threads=1)

    def run(self, features: Floats) -> Floats:
        """Each clip's logits for `classes`."""
        return self._engine.run(features)["actions"]


@cache
def load_temporal(path: Path | None) -> Temporal:
    try:
        return Temporal(onnx.load_from_string((path or SHIPPED / "actions.onnx").read_bytes()))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
    except Exception:
        raise InputError(f"{path}: not a model from python -m tools.train.actions") from None
