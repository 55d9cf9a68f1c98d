"""The shipped networks, and what is needed to run them."""

import hashlib
from pathlib import Path

import onnx
from pydantic import BaseModel

from edge.errors import RunError

SHIPPED = Path(__file__).parents[1] / "engines"


class NetworkEntry(BaseModel):
    sha256: str
    ranges: dict[str, tuple[float, float]]


class Manifest(BaseModel):
    classes: tuple[str, ...]
    keypoints: tuple[str, ...]
    score_weights: tuple[float, float, float]  # of the detection logit, the pose logit, and 1
    networks: dict[str, NetworkEntry]

    @property
    def version(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]


def load_manifest(folder: Path = SHIPPED) -> Manifest:
    return Manifest.model_validate_json((folder / "manifest.json").read_bytes())


def load_network(folder: Path, manifest: Manifest, name: str) -> onnx.ModelProto:
    path = folder / f"{name}.onnx"
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != manifest.networks[name].sha256:
        raise RunError(f"{path} does not match its manifest; install classroom-edge again")
    return onnx.load_from_string(data)
