"""Rendered lessons as a camera would send them: with sensor noise, in H.264."""

from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from edge.demo.classroom import random_classroom
from edge.demo.lesson import Film
from edge.demo.script import Script, write_script

SIZE_WH, FPS = (1920, 1080), 30
_POSES_A_SECOND = 5


def scripted(rows: int, columns: int, seconds: float) -> Script:
    rng = np.random.default_rng([11, rows, columns])
    return write_script(
        rng, replace(random_classroom(rng, rows, columns), first_row_m=max(3, 0.55 * columns)), seconds, 0
    )


def film(path: Path, script: Script, aside_m: float = 0.4) -> Path:
    """4 Mbit/s with a key frame each second and no B frames, as network cameras send. It is made once."""
    if path.exists():
        return path
    camera = script.room.pupils_camera(SIZE_WH, aside_m, 2.2 + 0.2 * script.room.rows)
    with av.open(str(path.with_suffix(".part")), "w", "mp4") as container:
        options = {"preset": "veryfast", "tune": "zerolatency", "g": str(FPS)}
        stream = container.add_stream(
            "libx264", FPS, options, width=SIZE_WH[0], height=SIZE_WH[1], bit_rate=4_000_000
        )
        for image in Film(script, camera, _POSES_A_SECOND).sample(1 / FPS):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode())
    return path.with_suffix(".part").replace(path)
