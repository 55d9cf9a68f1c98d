"""The analytic hierarchy process: weights from pairwise comparisons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Matrix = Sequence[Sequence[float]]
_RANDOM_INDEX = dict(zip(range(3, 11), (0.58, 0.90, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49), strict=True))
_MOST_INCONSISTENCY = 0.10


@dataclass(frozen=True)
class Priorities:
    weights: list[float]
    largest_eigenvalue: float
    consistency_ratio: float


def priorities(experts: Sequence[Matrix]) -> Priorities:
    """Several experts are merged by their geometric mean, which keeps the matrix reciprocal."""
    values, vectors = np.linalg.eig(np.exp(np.log(experts).mean(0)))
    principal, count = values.real.argmax(), len(values)
    vector, largest = vectors[:, principal].real, float(values[principal].real)
    ratio = (largest - count) / (count - 1) / _RANDOM_INDEX[count] if count > 2 else 0.0
    return Priorities((vector / vector.sum()).tolist(), largest, max(ratio, 0.0))


def check_consistent(names: Sequence[str], matrix: Matrix) -> None:
    found = priorities([matrix])
    if found.consistency_ratio >= _MOST_INCONSISTENCY:
        implied = np.divide.outer(found.weights, found.weights)
        row, column = divmod(int(np.triu(abs(np.log(matrix / implied))).argmax()), len(names))
        raise ValueError(
            f"the comparisons contradict each other (CR {found.consistency_ratio:.2f}, and the limit is"
            f" {_MOST_INCONSISTENCY:.2f}); most of all {names[row]} against {names[column]}, given as"
            f" {matrix[row][column]:.2g} where the whole suggests {implied[row, column]:.2g}"
        )
