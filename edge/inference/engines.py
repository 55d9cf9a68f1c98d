"""Chooses the best pair of engines that works on this box, and says why it passed over the others."""

import importlib.util
import logging
import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from onnx import ModelProto, TensorProto

from edge.config.types import Runtime
from edge.errors import RunError
from edge.inference.cache import cached_engine
from edge.inference.cpu import CpuEngine
from edge.inference.cpu_graph import cpu_int8
from edge.inference.engine import ALWAYS_LOADED, Engine
from edge.inference.graphs import Ranges, with_floats
from edge.inference.manifest import SHIPPED, Manifest, load_manifest, load_network
from edge.inference.probe import LEAST_AGREEMENT, agreement
from edge.inference.tensorrt_graph import tensorrt_int8
from edge.messages.types import Backend, Setback

log = logging.getLogger(__name__)
# Best first.
GRAPHS: dict[Backend, Callable[[ModelProto, Ranges], ModelProto]] = {
    "tensorrt-int8": tensorrt_int8,
    "tensorrt-fp16": lambda network, _: network,
    "cpu-int8": cpu_int8,
    "cpu-float": lambda network, _: with_floats(network, TensorProto.FLOAT),
}


class UnusableError(RunError):
    def __init__(self, setback: Setback, detail: str) -> None:
        super().__init__(detail)
        self.setback = setback


@dataclass(frozen=True)
class Engines:
    detect: Engine
    pose: Engine
    manifest: Manifest
    backend: Backend
    device: str
    agreement: float
    expression: Engine | None = None  # loaded only for a score that needs it
    passed_over: tuple[tuple[Backend, Setback, str], ...] = ()  # each with its cause, in brief and in words


def graph_for(backend: Backend, name: str, folder: Path = SHIPPED) -> ModelProto:
    manifest = load_manifest(folder)
    return GRAPHS[backend](load_network(folder, manifest, name), manifest.networks[name].ranges)


def user_cache() -> Path:
    """For commands that run without a config."""
    return Path.home() / ".cache/classroom-edge"


@contextmanager
def open_backend(
    backend: Backend,
    cache: Path,
    alive: Callable[[], None] = lambda: None,
    *,
    folder: Path = SHIPPED,
    threads: int | None = None,
    expression: bool = False,
) -> Iterator[Engines]:
    """One backend's engines, if they pass the known-answer check. `alive` is called during a build."""
    runtime, precision = backend.split("-")
    names = ALWAYS_LOADED + ("expression",) * expression
    with ExitStack() as stack:
        engines: dict[str, Engine]
        if runtime == "cpu":
            device = f"{platform.machine()} CPU"
            engines = {name: CpuEngine(graph_for(backend, name, folder), threads) for name in names}
        else:
            for module in ("tensorrt", "pycuda"):
                if importlib.util.find_spec(module) is None:
                    raise UnusableError("not_installed", f"{module} is not installed")
            try:
                from edge.inference.gpu import open_gpu

                gpu = stack.enter_context(open_gpu())
            except (ImportError, RunError) as error:
                raise UnusableError("no_gpu", str(error)) from None
            device = gpu.identity
            engines = {
                name: cached_engine(
                    gpu, cache, name, precision, graph_for(backend, name, folder).SerializeToString(), alive
                )
                for name in names
            }
        agreements = {name: agreement(folder, name, engine) for name, engine in engines.items()}
        worst = min(agreements, key=agreements.__getitem__)
        if agreements[worst] < LEAST_AGREEMENT:
            detail = f"the {worst} engine agrees {agreements[worst]:.0%} with the float network"
            raise UnusableError("wrong_answers", detail)
        yield Engines(
            engines["detect"],
            engines["pose"],
            load_manifest(folder),
            backend,
            device,
            agreements[worst],
            engines.get("expression"),
        )


@contextmanager
def open_engines(
    runtime: Runtime,
    cache: Path,
    alive: Callable[[], None] = lambda: None,
    *,
    folder: Path = SHIPPED,
    expression: bool = False,
) -> Iterator[Engines]:
    passed_over: list[tuple[Backend, Setback, str]] = []
    for backend in GRAPHS:
        if runtime not in ("auto", backend.split("-")[0]):
            continue
        with ExitStack() as stack:
            try:
                engines = stack.enter_context(
                    open_backend(backend, cache, alive, folder=folder, expression=expression)
                )
            except Exception as error:  # whatever stops one backend, the next may work
                setback = error.setback if isinstance(error, UnusableError) else "failed"
                passed_over.append((backend, setback, str(error)))
                log.log(
                    logging.DEBUG if setback == "not_installed" else logging.WARNING,
                    "not using %s: %s",
                    backend,
                    error,
                )
                continue
            yield replace(engines, passed_over=tuple(passed_over))
            return
    causes = "; ".join(f"{backend}: {detail}" for backend, _, detail in passed_over)
    raise RunError(f"no engine works with runtime: {runtime} ({causes})")
