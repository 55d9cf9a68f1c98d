"""MediaPipe's body model as a teacher of arms, which it places far better than the small network does."""

import logging
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from edge.arrays import Floats
from edge.vision.crops import Pyramid
from edge.vision.heads import sigmoid
from edge.vision.names import CLASSES, KEYPOINTS
from tools.train import rules
from tools.train.crops import MIRRORED, people_in
from tools.train.loop import Run
from tools.train.scenes import CLASSROOMS, Records, load_set, save_taught

log = logging.getLogger(__name__)
_SIDE_PX = 256
_OURS = [0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24]  # its landmarks, in the order of KEYPOINTS
_HIPS, _TOP = 33, 34  # the two with which it frames the body
_TOP_SIZES = 0.8
_MARGIN = 1.25
_LEAST_HEAD_PX = 14
_SAME_FACE_SIZES, _SAME_JOINT_SIZES = 0.35, 0.4
_BODY = slice(KEYPOINTS.index("left_shoulder"), None)
_ARMS = slice(KEYPOINTS.index("left_elbow"), KEYPOINTS.index("right_wrist") + 1)
_WRISTS = slice(KEYPOINTS.index("left_wrist"), _ARMS.stop)
_HAND = CLASSES.index("hand_raised")
_SEEN, _HIDDEN = 0.5, 0.15


class BodyModel:
    """Points are complex, so that a turn and a scale are one factor."""

    def __init__(self, pretrained: Path) -> None:
        self._model = Interpreter(str(pretrained / "pose_landmark_full.tflite"), num_threads=1)
        self._model.allocate_tensors()
        self._input = self._model.get_input_details()[0]["index"]
        self._output = self._model.get_output_details()[0]["index"]

    def _look(self, picture: Pyramid, hips: complex, top: complex, mirror: int) -> tuple[Floats, Floats]:
        """Each landmark's place in the picture, and the chance that it is in view."""
        down = (hips - top) * 2 * _MARGIN / _SIDE_PX
        across = down * -1j * mirror
        corner = hips - (across + down) * _SIDE_PX / 2
        image, factor = picture.shrunk(abs(down))
        steps = np.array([across, down, corner + (across + down) / 2]) / factor - (0, 0, 0.5 + 0.5j)
        crop = cv2.warpAffine(
            image,
            np.array([steps.real, steps.imag]),
            (_SIDE_PX, _SIDE_PX),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        )
        self._model.set_tensor(self._input, crop[None, ..., ::-1].astype(np.float32) / 255)
        self._model.invoke()
        x, y, _, visible, _ = self._model.get_tensor(self._output).reshape(-1, 5).T
        return corner + x * across + y * down, sigmoid(visible)

    def keypoints(self, picture: Pyramid, head: Floats, guess: Floats) -> Floats | None:
        """Labels from one look and a mirrored one, where they agree. None if it read somebody else."""
        centre, size_px, guessed = complex(*head[:2]), float(head[2]), guess[:, :2] @ (1, 1j)
        nose, hips = guessed[0], guessed[-2:].mean()
        top = centre + _TOP_SIZES * size_px * np.exp(1j * np.angle(centre - hips))
        first, first_seen = self._look(picture, hips, top, 1)
        if abs(first[0] - nose) > 2 * _SAME_FACE_SIZES * size_px:
            return None
        second, second_seen = self._look(picture, first[_HIPS], first[_TOP], -1)
        first, second = first[_OURS], second[_OURS][MIRRORED]
        points = (first + second) / 2
        if abs(points[0] - nose) > _SAME_FACE_SIZES * size_px:
            return None
        seen = (first_seen[_OURS] + second_seen[_OURS][MIRRORED]) / 2
        sure = (seen > _SEEN) & (abs(first - second) < _SAME_JOINT_SIZES * size_px)
        labels = np.where(sure[:, None], np.column_stack([points.real, points.imag, sure]), np.nan)
        labels[seen < _HIDDEN, 2] = 0
        return labels


def _teach(model: BodyModel, picture: Pyramid, person: Records, by_rule: bool) -> bool:
    """Says whether it labelled an arm. The small network's own arms go, as it would learn its mistakes."""
    points, head = person["keypoints"], person["head"]
    guessed = points[:, 2] != 1
    if not guessed[_BODY].all():  # a set leaves out the joints that cannot be seen
        points[_ARMS][guessed[_ARMS]] = (np.nan, np.nan, 0)
        return False
    labels = model.keypoints(picture, head, points) if head[2] >= _LEAST_HEAD_PX else None
    points[_ARMS] = np.nan if labels is None else labels[_ARMS]
    if labels is None:
        return False
    points[_BODY] = np.where(labels[_BODY, 2:] == 1, labels[_BODY], points[_BODY])
    raised = rules.hand_raised(points[:, :2], head)
    if by_rule and np.isfinite(raised):
        person["classes"][_HAND] = raised
    elif not by_rule and person["classes"][_HAND] == 1 and not (points[_WRISTS, 1] < head[1] + head[2]).any():
        points[_ARMS] = np.nan  # it missed the raised arm
    return bool((labels[_ARMS, 2] == 1).any())


def teach_arms(run: Run, name: str) -> None:
    model, scenes = BodyModel(run.pretrained), load_set(run.work, name, "taught")
    by_rule = name not in (*CLASSROOMS, "meeting")  # those label their own hands
    taught = [_teach(model, scene.picture, scene.people[row], by_rule) for scene, row in people_in(scenes)]
    save_taught(run.work, name, scenes)
    log.info("labelled the arms of %d of %d people in %s", sum(taught), len(taught), name)
