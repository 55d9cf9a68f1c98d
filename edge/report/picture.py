"""What the engines see in one picture, as data and as a drawing."""

from typing import Any

import cv2

from edge.arrays import Image
from edge.vision.heads import boxes
from edge.vision.names import ACTS, BEHAVIOURS, HEAD_STATES, KEYPOINTS
from edge.vision.people import People

_LIMBS = [
    (KEYPOINTS.index(f"{side}_{upper}"), KEYPOINTS.index(f"{side}_{lower}"))
    for side in ("left", "right")
    for upper, lower in (("shoulder", "elbow"), ("elbow", "wrist"))
]
_READABLE_BGR, _UNREADABLE_BGR = (80, 220, 60), (0, 160, 255)


def describe(people: People, size_wh: tuple[int, int]) -> list[dict[str, Any]]:
    head_boxes = boxes(people.heads).round().clip(0, size_wh * 2).astype(int).tolist()
    return [
        {
            "score": round(float(people.scores[row]), 4),
            "head": head_boxes[row],
            "readable": bool(people.readable[row]),
            "keypoints": {
                name: [round(x, 1), round(y, 1), round(confidence, 2)]
                for name, (x, y, confidence) in zip(KEYPOINTS, people.keypoints[row].tolist(), strict=True)
            },
            "behaviours": {name: round(float(people.chance(name)[row]), 4) for name in BEHAVIOURS},
        }
        for row in range(len(people))
    ]


def captions(people: People) -> list[list[str]]:
    """Each person's head state and acts; nothing for one who is not readable."""
    states = people.classes[:, : len(HEAD_STATES)].argmax(1)
    return [
        [HEAD_STATES[states[row]], *(act for act in ACTS if people.chance(act)[row] > 0.5)]
        if people.readable[row]
        else []
        for row in range(len(people))
    ]


def draw(image: Image, people: People) -> Image:
    drawn, width_px = image.copy(), max(image.shape[1] // 900, 1)
    for box, points, caption in zip(
        boxes(people.heads).astype(int).tolist(), people.keypoints, captions(people), strict=True
    ):
        colour = _READABLE_BGR if caption else _UNREADABLE_BGR
        cv2.rectangle(drawn, box[:2], box[2:], colour, width_px)
        for limb in _LIMBS:
            if caption and points[limb, 2].min() > 0.5:
                cv2.polylines(drawn, [points[limb, :2].astype("int32")], False, colour, width_px)
        words = " ".join(name.removeprefix("look_").removesuffix("_raised") for name in caption)
        cv2.putText(
            drawn, words, (box[0], box[1] - 3), cv2.FONT_HERSHEY_SIMPLEX, 0.45 * width_px, colour, width_px
        )
    return drawn
