"""Fits a linear SVM for each behaviour on the pose engine's features, held close to the shipped head."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from edge.arrays import Bools, Floats, Image, Ints
from edge.inference.engines import Engines
from edge.inference.site import EMBEDDING, GEOMETRY, PARTS, LinearHead
from edge.ops.measures import average_precision
from edge.vision.heads import logit
from edge.vision.light import unveiled
from edge.vision.matching import NOBODY, in_boxes
from edge.vision.names import ACTS, BEHAVIOURS, HEAD_STATES
from edge.vision.reading import class_chances, read_picture_fully, run_pose
from edge.vision.site_features import site_features

_MARGIN = 2.0  # in logits. The squared hinge's best answer is then about the log odds
_PENALTY = 4.0  # on straying from the shipped head. A few frames are too few to choose it by
_TRUST = 0.6  # in the shipped logit, which is too sure of itself in a new room
_SAYS = (0.7, 0.5, 0.7, 2.5)  # of the embedding, the geometry, the place and the parts
_BIAS_SAY = 2.0
_MOST_RARITY = 10  # the most that an example of a rare class counts for
_FOLDS, _LEAST_EACH_WAY = 5, 3
_LEAST_SCORE = 0.2  # a labelled box vouches for a doubtful head
# Each person as seen, and a little zoomed and tilted. Not mirrored, as a room is not symmetric.
_VIEWS = tuple(
    np.array([[zoom, -tilt], [tilt, zoom]]) for zoom, tilt in ((1, 0), (0.92, 0.07), (1.08, -0.07))
)


@dataclass(frozen=True)
class Examples:
    frames: Ints  # (people,)
    truths: Floats  # (people, BEHAVIOURS), NaN where unlabelled
    logits: Floats  # (people, views, BEHAVIOURS): the shipped head's
    features: Floats  # (people, views, FEATURES)


@dataclass(frozen=True)
class Figures:
    ap: float
    log_loss: float  # for each person


@dataclass(frozen=True)
class Outcome:
    behaviour: str
    positives: int
    negatives: int
    before: Figures | None = None  # cross-validated; None with too few labels
    after: Figures | None = None
    head: LinearHead | None = None  # None keeps the shipped one


def _truths(names: set[str], classes: Sequence[str]) -> list[float]:
    """A box rules out the other classes in use, except that an act says nothing of the head."""
    known = [*HEAD_STATES] * bool(names & set(HEAD_STATES)) + [*ACTS]
    return [float(name in names) if name in classes and name in known else np.nan for name in BEHAVIOURS]


def examples_of(
    engines: Engines, frames: Iterable[tuple[Image, Floats, Sequence[str]]], classes: Sequence[str]
) -> Examples | None:
    """From each picture, its boxes in pixels and their classes. People with no box are left out."""
    parts = []
    for index, (image, boxes, names) in enumerate(frames):
        people, labels = read_picture_fully(engines, image, _LEAST_SCORE), dict[int, set[str]]()
        for group in (HEAD_STATES, *([act] for act in ACTS)):  # one person can have a box from each
            own = [box for box, name in enumerate(names) if name in group]
            for box, row in zip(own, in_boxes(people.heads, people.scores, boxes[own]).tolist(), strict=True):
                if row != NOBODY:
                    labels.setdefault(row, set()).add(names[box])
        if labels:
            pyramid = unveiled(image)
            views = [run_pose(engines.pose, pyramid, people.heads[list(labels)], turn) for turn in _VIEWS]
            parts.append(
                (
                    np.full(len(labels), index),
                    np.array([_truths(each, classes) for each in labels.values()]),
                    np.stack([logit(class_chances(view, {})[:, : len(BEHAVIOURS)]) for view in views], 1),
                    np.stack([site_features(view) for view in views], 1),
                )
            )
    return Examples(*map(np.concatenate, zip(*parts, strict=True))) if parts else None


def _svm(features: Floats, shipped: Floats, truths: Bools) -> Floats:
    """The weights to add to the shipped logit."""
    signs = np.repeat(np.where(truths, 1, -1), features.shape[1]).astype(np.float32)
    rows, start = features.reshape(len(signs), -1), shipped.ravel()
    penalty = _PENALTY * features.shape[1]
    rarity = np.sqrt((~truths).sum() / max(truths.sum(), 1)).clip(1, _MOST_RARITY)
    costs = np.where(signs > 0, rarity, 1)

    def loss(weights: Floats) -> tuple[float, Floats]:
        short = np.maximum(_MARGIN - signs * (start + rows @ weights.astype(np.float32)), 0)
        pull = (costs * short * signs).astype(np.float32) @ rows
        return float(costs @ short**2 + penalty * weights @ weights), 2 * (penalty * weights - pull)

    return np.asarray(
        minimize(loss, np.zeros(rows.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    )


def _log_loss(logits: Floats, truths: Bools) -> float:
    return float(np.logaddexp(0, np.where(truths, -logits, logits)).sum())


def _calibration(margins: Floats, truths: Bools) -> Floats:
    """The slope and bias that make held-out margins log odds, held near 1 and 0."""

    def loss(line: Floats) -> float:
        return _log_loss(line[0] * margins + line[1], truths) + float(
            2 * (line[0] - 1) ** 2 + line[1] ** 2 / 8
        )

    return np.asarray(minimize(loss, [1.0, 0.0], bounds=[(0.2, 5), (None, None)]).x)


def _spreads(deviations: Floats) -> Floats:
    """Gives each group of features its say. Idle units are not blown up."""
    groups = np.split(deviations, [EMBEDDING, EMBEDDING + GEOMETRY, -PARTS])
    spreads = [np.full_like(group, np.linalg.norm(group)) for group in groups]
    spreads[1] = groups[1] * GEOMETRY**0.5  # these are in different units
    return np.concatenate([spread.clip(1e-3) / say for spread, say in zip(spreads, _SAYS, strict=True)])


def fit_behaviour(examples: Examples, behaviour: str) -> Outcome:
    column = BEHAVIOURS.index(behaviour)
    known = np.isfinite(examples.truths[:, column])
    truths, shipped, raw = (
        examples.truths[known, column] == 1,
        examples.logits[known, :, column],
        examples.features[known],
    )
    positives, negatives = int(truths.sum()), int((~truths).sum())
    # Whole frames are held out, as the people of one frame share its light and its moment.
    folds = np.unique(examples.frames[known], return_inverse=True)[1] % _FOLDS
    if min(positives, negatives) < _LEAST_EACH_WAY or not folds.any():
        return Outcome(behaviour, positives, negatives)
    mean, spread = raw.mean((0, 1)), _spreads(raw.std((0, 1)))
    start = _TRUST * shipped
    features = np.concatenate(
        [(raw - mean) / spread, start[..., None] / 8, np.full((*start.shape, 1), _BIAS_SAY)],
        2,
        dtype=np.float32,
    )
    margins = start[:, 0].astype(float)
    for fold in np.unique(folds):
        rest = folds != fold
        moved = features[:, 0] @ _svm(features[rest], start[rest], truths[rest])
        margins[~rest] += moved[~rest] - moved.mean()  # the folds are ranked together, so share one bias
    slope, bias = _calibration(margins, truths)
    before, after = (
        Figures(average_precision(logits, truths, positives), _log_loss(logits, truths) / len(truths))
        for logits in (shipped[:, 0], slope * margins + bias)
    )
    # Not by AP, which a few examples make jump, and which is blind to the threshold that counts rest on.
    if after.log_loss >= before.log_loss or ((shipped[:, 0] > 0) == truths).all():
        return Outcome(behaviour, positives, negatives, before, after)
    fitted = _svm(features, start, truths)
    weights, constant = fitted[:-2] / spread, _BIAS_SAY * fitted[-1] - (features[:, 0] @ fitted).mean()
    head = LinearHead(
        keep=slope * _TRUST * (1 + fitted[-2] / 8),
        weights=(slope * weights[:-PARTS]).tolist(),
        parts_weights=(slope * weights[-PARTS:]).tolist(),
        bias=slope * (constant - weights @ mean) + bias,
    )
    return Outcome(behaviour, positives, negatives, before, after, head)
