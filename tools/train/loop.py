"""The training loop. It runs for a given time, and picks up where it was stopped."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from tools.train.batches import DEVICE, Batch, degraded

log = logging.getLogger(__name__)
_CHECKPOINT_S = 300
_WARM_UP_STEPS = 100


@dataclass(frozen=True)
class Run:
    work: Path
    pretrained: Path
    minutes: float
    workers: int
    batch_share: float  # of the batch sizes chosen for a GPU
    fine: bool = False

    def batch(self, on_gpu: int) -> int:
        return max(round(on_gpu * self.batch_share), 2)


def mixed_precision() -> Any:
    native = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()  # emulated, it is slower
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=native)


def fit(
    network: nn.Module,
    rates: dict[nn.Module, float],
    source: Iterator[Batch],
    loss: Callable[[Any, Batch], dict[str, Tensor]],
    *,
    checkpoint: Path,
    minutes: float,
    harshness: float,
) -> None:
    """Train the parts of `network` in `rates`, each from its own peak learning rate down to 0."""
    torch.backends.cudnn.benchmark = True
    network.to(DEVICE, memory_format=torch.channels_last).train()
    groups = [
        {
            "params": [p for p in part.parameters() if (p.ndim > 1) == decays],
            "peak": rate,
            "weight_decay": 0.05 * decays,
        }
        for part, rate in rates.items()
        for decays in (True, False)
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    forward, step, spent_s = torch.compile(network, dynamic=False), 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        step, spent_s = saved["step"], saved["spent_s"]
    started_s, logged_s, saved_s = time.monotonic() - spent_s, spent_s, spent_s
    for batch in degraded(source, harshness):
        spent_s = time.monotonic() - started_s
        if spent_s >= minutes * 60:
            break
        step += 1
        for group in optimiser.param_groups:
            group["lr"] = (
                group["peak"]
                * min(step / _WARM_UP_STEPS, 1)
                * (1 + math.cos(math.pi * spent_s / minutes / 60))
                / 2
            )
        with mixed_precision():
            outputs = forward(batch["pixels"])
        losses = loss(outputs, batch)
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        optimiser.step()
        optimiser.zero_grad()
        if spent_s - logged_s > minutes * 5:
            logged_s = spent_s
            log.info(
                "%s %.0f s, step %d: %s",
                checkpoint.stem,
                spent_s,
                step,
                ", ".join(f"{name} {value.item():.3f}" for name, value in losses.items()),
            )
        if spent_s - saved_s > _CHECKPOINT_S:
            saved_s = spent_s
            state = {
                "network": network.state_dict(),
                "optimiser": optimiser.state_dict(),
                "step": step,
                "spent_s": spent_s,
            }
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
    checkpoint.unlink(missing_ok=True)
    network.eval()
