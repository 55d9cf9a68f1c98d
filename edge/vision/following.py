"""A fixed camera's people from sample to sample, reading again only those whose pixels changed."""

import math

import numpy as np

from edge.arrays import Floats, Image
from edge.inference.engines import Engines
from edge.vision.crops import CROP_WH, Pyramid, cut
from edge.vision.detection import find_heads
from edge.vision.heads import apart_sizes, logit
from edge.vision.light import unveiled
from edge.vision.people import PRESENT_SCORE, People
from edge.vision.reading import candidate_floor, read_people, read_picture_fully, settled

_DETECT_EVERY_S, _SEARCH_EVERY_S = 2.0, 1.0  # the second while somebody is lost, or may be
_SOON_S, _SLIPPED_LOGIT = 0.6, 1.3
_FOLLOWS_S = 0.4  # between samples further apart, a walker leaves their crop
STALE_S = 2.0
_SAME_HEAD_SIZES = 0.3
_THUMB_ZOOM = 0.25
_CHANGED_LEVELS, _CHANGED_VALUES = 16, 12  # so many of a thumbnail's values must move by so much


def _thumbs(pyramid: Pyramid, heads: Floats) -> Image:
    width, height = (round(side * _THUMB_ZOOM) for side in CROP_WH)
    thumbs = [cut(pyramid, head, zoom=_THUMB_ZOOM) for head in heads]
    return np.array(thumbs, np.int16).reshape(len(heads), width * height * 3)


class Follower:
    def __init__(self, engines: Engines, stale_s: float = STALE_S) -> None:
        """A `stale_s` of 0 saves no work, for comparison."""
        self._engines, self._stale_s = engines, stale_s
        self._detected_s = self._looked_s = -math.inf
        self._most_present, self._slipped = 0, False
        self._shape: tuple[int, ...] = ()
        # Parallel rows. They include rejected candidates, so that a coat on a chair is not read every second.
        self._people = People.nobody()
        self._head_scores: Floats = np.empty(0)
        self._read_s: Floats = np.empty(0)
        self._thumbs = _thumbs(Pyramid(np.empty((1, 1, 3))), self._people.heads)
        self.asked, self.read = 0, 0  # running totals of people, for the share that was skipped

    def look(self, image: Image, time_s: float) -> People:
        if self._engines.own:  # those read whole pictures only
            return read_picture_fully(self._engines, image, PRESENT_SCORE)
        pyramid, known = unveiled(image), self._people
        moved = (abs(_thumbs(pyramid, known.heads) - self._thumbs) > _CHANGED_LEVELS).sum(
            1
        ) >= _CHANGED_VALUES
        current = ~moved & (time_s - self._read_s < self._stale_s - 1e-6)
        present = int((known.scores >= PRESENT_SCORE).sum())
        self._most_present = max(self._most_present, present)
        followed = present == self._most_present and time_s - self._looked_s < _FOLLOWS_S
        every_s, self._looked_s = _DETECT_EVERY_S if self._stale_s and followed else _SEARCH_EVERY_S, time_s
        every_s = _SOON_S if self._slipped else every_s
        detects = time_s - self._detected_s >= every_s - 1e-6 or image.shape != self._shape
        if detects:
            self._detected_s, self._shape, self._most_present = time_s, image.shape, present
            heads, head_scores = find_heads(self._engines.detect, pyramid, candidate_floor(PRESENT_SCORE))
            same = (apart_sizes(known.heads, heads) < _SAME_HEAD_SIZES) & current[:, None]
            kept, fresh = same.any(1), ~same.any(0)
        else:
            heads, head_scores = known.heads, self._head_scores
            fresh = ~current & (known.scores >= PRESENT_SCORE / 2)
            kept = ~fresh
        read = read_people(self._engines, pyramid, heads[fresh], head_scores[fresh])
        # A head that has gone leaves its crop on a chest or a chair, which may still pass for a person.
        self._slipped = not detects and (
            self._slipped or bool((logit(known.scores[fresh]) - logit(read.scores) > _SLIPPED_LOGIT).any())
        )
        self._people = known[kept] + read
        self._head_scores = np.concatenate([self._head_scores[kept], head_scores[fresh]])
        self._read_s = np.concatenate([self._read_s[kept], np.full(len(read), time_s)])
        self._thumbs = np.concatenate([self._thumbs[kept], _thumbs(pyramid, read.heads)])
        self.asked, self.read = self.asked + len(self._people), self.read + len(read)
        return settled(self._people, PRESENT_SCORE)
