"""Facial expressions, for the scores that ask for them."""

from dataclasses import replace

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.inference.engine import FACE_PX, POSE_BATCH, Engine
from edge.vision.crops import Pyramid
from edge.vision.people import People

READABLE_FACE_HEAD_PX = 40  # leaves a face of about 30 px
_FACE_HEADS = 0.8  # forehead to chin, as FER2013 crops them


def cut_face(pyramid: Pyramid, head: Floats, keypoints: Floats) -> Image:
    centre = (0.5, 0.25, 0.25) @ keypoints[:3, :2]
    image, factor = pyramid.shrunk(head[2] * _FACE_HEADS / FACE_PX)
    step = head[2] * _FACE_HEADS / FACE_PX / factor
    warp = np.column_stack([np.eye(2) * step, centre / factor - 0.5 - step * (FACE_PX - 1) / 2])
    face = cv2.warpAffine(image, warp, (FACE_PX, FACE_PX), flags=cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR)
    return cv2.cvtColor(cv2.cvtColor(face, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)


def with_expressions(engine: Engine, pyramid: Pyramid, people: People) -> People:
    """Faces that are small, hidden or turned away are left out."""
    shown = (people.heads[:, 2] >= READABLE_FACE_HEAD_PX) & (people.keypoints[:, :3, 2] > 0.5).all(1)
    expressions, rows = people.expressions.copy(), np.flatnonzero(shown)
    for start in range(0, len(rows), POSE_BATCH):
        batch = rows[start : start + POSE_BATCH]
        faces = np.stack([cut_face(pyramid, people.heads[row], people.keypoints[row]) for row in batch])
        expressions[batch] = engine.run(faces)["expressions"].argmax(1)
    return replace(people, expressions=expressions)
