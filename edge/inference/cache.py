"""Built engines on disk, so that a build's minutes are spent once."""

import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from edge.errors import RunError
from edge.inference.engine import Engine, Shape

if TYPE_CHECKING:
    from edge.inference.gpu import Gpu

log = logging.getLogger(__name__)


def _key(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def _write_whole(path: Path, data: bytes) -> None:
    """A power cut leaves the old file or the new one, never part of one."""
    part = path.with_suffix(f".{os.getpid()}.part")
    try:
        with part.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def cached_engine(
    gpu: "Gpu",
    folder: Path,
    name: str,
    shapes: tuple[Shape, Shape, Shape],
    precision: str,
    graph: bytes,
    alive: Callable[[], None],
) -> Engine:
    """An engine is bound to its graph, TensorRT version, device and options, so all four name its file."""
    path = (
        folder / f"{name}.{precision}.{_key(graph, f'{gpu.identity} {gpu.options} {shapes}'.encode())}.engine"
    )
    timings = folder / f"{_key(gpu.identity.encode())}.timings"
    reason = "none is cached for these weights and this GPU"
    if os.access(path, os.R_OK):
        try:
            return gpu.load(path.read_bytes(), shapes[-1])
        except RunError:
            reason = "the cached one does not load"
    log.info(
        "building the %s %s engine, as %s (%s); this takes minutes", precision, name, reason, gpu.identity
    )
    plan, timed = gpu.build(
        graph, shapes, timings.read_bytes() if os.access(timings, os.R_OK) else b"", alive
    )
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for outdated in folder.glob(f"{name}.{precision}.*"):  # and what a killed build left
            outdated.unlink()
        _write_whole(path, plan)
        _write_whole(timings, timed)
    except OSError as error:
        log.warning(
            "%s: %s; engines cannot be cached, so every start will build them", folder, error.strerror
        )
    return gpu.load(plan, shapes[-1])
