"""Trains the expression network on FER2013."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tools.train import sets
from tools.train.batches import DEVICE, Batch
from tools.train.loop import Run, fit
from tools.train.networks import Expression
from tools.train.weights import save, trained, weights_path

_RATE = 3e-3


def prepare(data: Path, work: Path) -> None:
    faces, expressions = sets.faces(data, "train")
    np.savez_compressed(work / "faces.npz", faces=faces, expressions=expressions)


def _jittered(faces: Tensor) -> Tensor:
    """Moved, turned, mirrored and partly covered, as faces cut by rough keypoints are."""

    def spread(*shape: int) -> Tensor:
        return torch.rand(len(faces), *shape, device=DEVICE) * 2 - 1

    angle, zoom, mirror = 0.3 * spread(), (0.17 * spread()).exp(), spread().sign()
    cos, sin = zoom * angle.cos(), zoom * angle.sin()
    warp = torch.stack([cos * mirror, -sin, 0.16 * spread(), sin * mirror, cos, 0.16 * spread()], 1)
    grid = functional.affine_grid(warp.view(-1, 2, 3), [len(faces), 1, *faces.shape[1:]], False)
    moved = functional.grid_sample(faces[:, None].float(), grid, "bilinear", "border", False)[:, 0]
    covered = ((grid - spread(1, 1, 2)).abs() < 0.2 + 0.35 * spread(1, 1, 2)).all(3)
    return torch.where(covered, 128 + 100 * spread(1, 1), moved)


def face_batches(work: Path, size: int) -> Iterator[Batch]:
    packed = np.load(work / "faces.npz")
    faces, expressions = (torch.from_numpy(packed[name]).to(DEVICE) for name in ("faces", "expressions"))
    while True:
        rows = torch.randint(len(faces), (size,), device=DEVICE)
        yield {"pixels": _jittered(faces[rows])[..., None].expand(-1, -1, -1, 3), "truth": expressions[rows]}


def _loss(logits: Tensor, batch: Batch) -> dict[str, Tensor]:
    return {"expression": functional.cross_entropy(logits.float(), batch["truth"], label_smoothing=0.1)}


def train_expression(run: Run) -> None:
    network = trained(run.work, Expression) if weights_path(run.work, Expression).exists() else Expression()
    fit(
        network,
        {network: _RATE},
        face_batches(run.work, run.batch(384)),
        _loss,
        checkpoint=run.work / "expression.pt",
        minutes=run.minutes,
        harshness=0.4,
    )
    save(run.work, network)
