"""Endless random batches, and the faults of real cameras laid over them."""

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader, IterableDataset

from edge.arrays import Floats, Image

Batch = dict[str, Tensor]
Sampler = Callable[[np.random.Generator], dict[str, Image]]
Item = TypeVar("Item")
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Mix(Generic[Item]):
    """Draws from several groups, each with its share of the draws."""

    def __init__(self, groups: Sequence[tuple[float, Sequence[Item]]]) -> None:
        groups = [(share, items) for share, items in groups if items]
        self._groups = [items for _, items in groups]
        self._ends = np.cumsum([share for share, _ in groups])

    def __bool__(self) -> bool:
        return bool(self._groups)

    def pick(self, rng: np.random.Generator) -> Item:
        items = self._groups[self._ends.searchsorted(rng.random() * self._ends[-1])]
        return items[rng.integers(len(items))]


def random_turn(rng: np.random.Generator) -> Floats:
    """A small rotation and stretch that keeps area, mirrored half the time."""
    angle, stretch = rng.normal(0, 0.14), math.exp(rng.normal(0, 0.07))
    cos, sin, mirror = math.cos(angle), math.sin(angle), 1 if rng.random() < 0.5 else -1
    return np.array([[cos * stretch * mirror, -sin / stretch], [sin * stretch * mirror, cos / stretch]])


class _Endless(IterableDataset):
    def __init__(self, sampler: Sampler, size: int) -> None:
        self._sampler, self._size = sampler, size

    def __iter__(self) -> Iterator[Batch]:
        rng = np.random.default_rng(torch.initial_seed())
        while True:
            samples = [self._sampler(rng) for _ in range(self._size)]
            yield {
                name: torch.from_numpy(np.stack([sample[name] for sample in samples])) for name in samples[0]
            }


def batches(sampler: Sampler, size: int, workers: int) -> Iterator[Batch]:
    loader = DataLoader(
        _Endless(sampler, size), batch_size=None, num_workers=workers, pin_memory=DEVICE.type == "cuda"
    )
    for batch in loader:
        yield {name: values.to(DEVICE, non_blocking=True) for name, values in batch.items()}


def degraded(source: Iterator[Batch], strength: float) -> Iterator[Batch]:
    """Works one batch ahead, on a thread of its own."""

    def following() -> Batch:
        batch = next(source)
        return batch | {"pixels": degrade(batch["pixels"], strength)}

    batch = following()
    with ThreadPoolExecutor(1) as pool:
        while True:
            ahead = pool.submit(following)
            yield batch
            batch = ahead.result()


@torch.no_grad()
def degrade(pixels: Tensor, strength: float) -> Tensor:
    """Dim, tinted, grey, soft, oversharpened, noisy and compressed versions of (batch, y, x, 3) pixels."""
    x = pixels.permute(0, 3, 1, 2).float().contiguous() / 255

    def between(low: float, high: float, channels: int = 1) -> Tensor:
        return torch.rand(len(x), channels, 1, 1, device=x.device) * (high - low) + low

    def sometimes(chance: float) -> Tensor:
        return (between(0, 1) < chance * strength).float()

    def some(chance: float) -> Tensor:
        return sometimes(chance).flatten().nonzero()[:, 0]

    x = torch.lerp(x.mean(1, keepdim=True), x, between(0.5, 1.4) * (1 - sometimes(0.12)))
    rows = some(0.04)
    x[rows] = x[rows].flip(1)
    x.clamp_(1e-4, 1).log_().mul_((between(-0.5, 0.6) * strength).exp()).exp_()
    x *= (between(-0.35, 0.35) + between(-0.12, 0.12, 3) - sometimes(0.15) * between(0, 1.2)).exp()
    x.lerp_(between(0.3, 1), sometimes(0.2) * between(0, 0.45))  # the veil of a backlit lens
    rows = some(0.5)
    soft = functional.avg_pool2d(x[rows], 3, 1, 1, count_include_pad=False)
    x[rows] = torch.lerp(x[rows], soft, between(-1.5, 1.2).clamp(max=1)[rows])
    rows = some(0.4)
    x[rows] += torch.randn_like(x[rows, :1]) * between(0, 0.035)[rows]
    if x.shape[2] % 8 == x.shape[3] % 8 == 0 and len(rows := some(0.4)):
        x[rows] = _compress(x[rows], between(1e-3, 0.12)[rows])
    return x.clamp_(0, 1).mul_(255).permute(0, 2, 3, 1).contiguous()


def _compress(x: Tensor, step: Tensor) -> Tensor:
    """JPEG's rounding of 8x8 cosine coefficients."""
    k = torch.arange(8, device=x.device)
    cosines = functional.normalize(torch.cos((k + 0.5) * k[:, None] * math.pi / 8), dim=1)
    basis = torch.kron(cosines, cosines)
    steps = step[..., None] * (0.6 + (k + k[:, None]).flatten() / 4)
    blocks = functional.pixel_unshuffle(x, 8).unflatten(1, (3, 64)).movedim(2, -1)
    blocks = ((blocks @ basis.T / steps).round() * steps) @ basis
    return functional.pixel_shuffle(blocks.movedim(-1, 2).flatten(1, 2), 8)
