"""What every source gives: pictures, each standing for a stretch of time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from edge.arrays import Image
from edge.errors import InputError
from edge.messages.types import CameraState

MAX_PIXELS = 50_000_000


@dataclass(frozen=True)
class Tick:
    """One sample's pictures, by camera name. A camera with no usable picture has None."""

    time_s: float
    duration_s: float
    images: Mapping[str, Image | None]
    paused: bool = False
    fault: CameraState | None = None  # why a pupils view has no picture, where a live camera tells


class Recording(Protocol):
    @property
    def fps(self) -> float: ...

    @property
    def duration_s(self) -> float | None:
        """The length that the recording claims, if it claims one."""

    def sample(self, period_s: float) -> Iterator[Image | None]:
        """The picture at 0, `period_s`, twice that and so on, or None where there is none."""


def read_picture(path: Path) -> Image:
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not len(data):
        raise InputError(f"{path}: the file is empty")
    try:
        image = cv2.imdecode(data, cv2.IMREAD_COLOR)
    except cv2.error:  # OpenCV refuses on reading the header; see edge/__init__.py
        raise InputError(f"{path}: a picture may have at most {MAX_PIXELS // 10**6} megapixels") from None
    if image is None:
        raise InputError(f"{path}: not a picture, or a damaged one")
    return image
