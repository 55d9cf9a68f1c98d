"""A folder of pictures as a recording."""

import itertools
import logging
import re
from collections.abc import Iterator
from pathlib import Path

from edge.arrays import Image
from edge.capture.frames import read_picture
from edge.errors import InputError

log = logging.getLogger(__name__)
_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff")


def _natural(path: Path) -> list[str | int]:
    return [
        int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.stem.lower()))
    ]


class FrameFolder:
    def __init__(self, folder: Path, fps: float | None) -> None:
        pictures = (path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES)
        self._paths = sorted((path for path in pictures if not path.name.startswith(".")), key=_natural)
        if not self._paths:
            raise InputError(f"{folder}: the folder holds no pictures ({', '.join(_SUFFIXES)})")
        if fps is None:
            raise InputError(
                f"{folder}: a folder of frames needs its rate: set the camera's fps, or analyse --fps"
            )
        if all(self._read(path, logging.DEBUG) is None for path in self._paths):
            raise InputError(f"{folder}: none of its {len(self._paths)} pictures can be read")
        self.fps = fps
        self.duration_s = len(self._paths) / fps

    def sample(self, period_s: float) -> Iterator[Image | None]:
        indices = (int(tick * period_s * self.fps + 1e-6) for tick in itertools.count())
        for index, repeats in itertools.groupby(indices):
            if index >= len(self._paths):
                return
            image = self._read(self._paths[index], logging.WARNING)
            yield from (image for _ in repeats)

    @staticmethod
    def _read(path: Path, level: int) -> Image | None:
        try:
            return read_picture(path)
        except InputError as error:
            log.log(level, "%s; its time counts as unobserved", error)
            return None
