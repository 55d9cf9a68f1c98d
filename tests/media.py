"""Makes the video files and frame folders that tests read."""

from fractions import Fraction

import av
import cv2
import numpy as np


def numbered(number):
    """A noisy picture with a white bar whose length gives its number."""
    image = np.random.default_rng(number).integers(0, 100, (96, 256, 3), np.uint8)
    image[-32:, :128] = 255
    image[:32] = 0
    image[:32, : 2 * number] = 255
    return image


def number_of(image):
    return round((image[16, :, 1] > 128).sum() / 2)


def write_video(path, images, fps, stamps=None, codec="libx264", **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, fps, options={"crf": "14", "preset": "veryfast", "g": "10"})
        for index, image in enumerate(images):
            if index == 0:
                stream.height, stream.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = stamps[index] if stamps else index, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_folder(folder, images):
    folder.mkdir()
    for index, image in enumerate(images, 1):
        cv2.imwrite(str(folder / f"frame{index}.png"), image)
    return folder
