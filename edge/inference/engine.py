"""The one interface between the vision code and a runtime."""

from typing import Protocol

from edge.arrays import Floats, Image

POSE_BATCH = 32
MAX_SIDE_PX = 1536
FACE_PX = 48
Shape = tuple[int, int, int, int]
# The smallest, usual and largest input of each network.
INPUT_SHAPES: dict[str, tuple[Shape, Shape, Shape]] = {
    "detect": ((1, 32, 32, 3), (1, 576, 1024, 3), (1, MAX_SIDE_PX, MAX_SIDE_PX, 3)),
    "pose": ((1, 112, 96, 3), (POSE_BATCH // 2, 112, 96, 3), (POSE_BATCH, 112, 96, 3)),
    "expression": (
        (1, FACE_PX, FACE_PX, 3),
        (POSE_BATCH // 2, FACE_PX, FACE_PX, 3),
        (POSE_BATCH, FACE_PX, FACE_PX, 3),
    ),
}
ALWAYS_LOADED = ("detect", "pose")


class Engine(Protocol):
    def run(self, pixels: Image) -> dict[str, Floats]:
        """The network's named outputs for uint8 BGR pixels of shape (batch, height, width, 3)."""
