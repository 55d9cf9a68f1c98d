"""Chooses the best pair of engines that works on this box, and says why it passed over the others."""

import hashlib
import importlib.util
import logging
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from onnx import ModelProto, TensorProto

from edge.config.own_models import OwnModelsConfig
from edge.config.types import Config, Runtime
from edge.errors import InputError, RunError
from edge.inference.cache import cached_engine
from edge.inference.cpu import CpuEngine
from edge.inference.cpu_graph import cpu_int8
from edge.inference.engine import ALWAYS_LOADED, INPUT_SHAPES, Engine, Shape
from edge.inference.graphs import Ranges, with_floats
from edge.inference.manifest import SHIPPED, Manifest, load_manifest, load_network
from edge.inference.probe import LEAST_AGREEMENT, agreement
from edge.inference.site import LinearHead, load_site_model, with_parts
from edge.inference.tensorrt_graph import tensorrt_int8
from edge.inference.yolo import Yolo, boxes_agree, load_yolo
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
class Models:
    """What to load, besides the two networks that always run."""

    expression: bool = False
    site_model: Path | None = None
    own: OwnModelsConfig | None = None
    parts: bool = False  # the pose output that site heads read, even with no site model

    @staticmethod
    def of(config: Config) -> "Models":
        return Models(config.reads_faces, config.site_model, config.own_models)


@dataclass(frozen=True)
class OwnModels:
    behaviours: Yolo
    classes: tuple[str, ...]
    pose: Yolo | None


@dataclass(frozen=True)
class Engines:
    detect: Engine
    pose: Engine
    manifest: Manifest
    backend: Backend
    device: str
    agreement: float
    version: str = ""  # of all the weights in use
    expression: Engine | None = None
    site_heads: Mapping[str, LinearHead] = field(default_factory=dict)
    own: OwnModels | None = None  # these take the place of `detect` and `pose`
    passed_over: tuple[tuple[Backend, Setback, str], ...] = ()  # each with its cause, in brief and in words


_SHIPPED_ONLY = Models()
Load = Callable[[str, tuple[Shape, Shape, Shape], ModelProto], Engine]


def _graph(backend: Backend, name: str, folder: Path, manifest: Manifest, parts: bool = False) -> ModelProto:
    network = load_network(folder, manifest, name)
    return GRAPHS[backend](with_parts(network) if parts else network, manifest.networks[name].ranges)


def graph_for(backend: Backend, name: str, folder: Path = SHIPPED) -> ModelProto:
    return _graph(backend, name, folder, load_manifest(folder))


def user_cache() -> Path:
    """For commands that run without a config."""
    return Path.home() / ".cache/classroom-edge"


def _loader(
    backend: Backend, cache: Path, alive: Callable[[], None], threads: int | None, stack: ExitStack
) -> tuple[Load, str]:
    """What turns a graph into an engine, and the device that it will run on."""
    runtime, precision = backend.split("-")
    if runtime == "cpu":
        return lambda _name, _shapes, graph: CpuEngine(graph, threads), f"{platform.machine()} CPU"
    for module in ("tensorrt", "pycuda"):
        if importlib.util.find_spec(module) is None:
            raise UnusableError("not_installed", f"{module} is not installed")
    try:
        from edge.inference.gpu import open_gpu

        gpu = stack.enter_context(open_gpu())
    except (ImportError, RunError) as error:
        raise UnusableError("no_gpu", str(error)) from None

    def load(name: str, shapes: tuple[Shape, Shape, Shape], graph: ModelProto) -> Engine:
        return cached_engine(gpu, cache, name, shapes, precision, graph.SerializeToString(), alive)

    return load, gpu.identity


def _own_model(name: str, path: Path, classes: int | None, backend: Backend, load: Load) -> Yolo:
    graph = load_yolo(path, classes)
    if backend == "cpu-float":
        return Yolo(graph, load(name, (graph.shape,) * 3, graph.model))
    yolo = Yolo(graph, load(name, (graph.shape,) * 3, with_floats(graph.model, TensorProto.FLOAT16)))
    if not boxes_agree(yolo, Yolo(graph, CpuEngine(graph.model))):
        raise UnusableError("wrong_answers", f"the engine built from {path.name} disagrees with that file")
    return yolo


@contextmanager
def open_backend(
    backend: Backend,
    cache: Path,
    alive: Callable[[], None] = lambda: None,
    *,
    folder: Path = SHIPPED,
    threads: int | None = None,
    models: Models = _SHIPPED_ONLY,
) -> Iterator[Engines]:
    """One backend's engines, if they pass the known-answer check. `alive` is called during a build."""
    manifest = load_manifest(folder)
    site = load_site_model(models.site_model, manifest) if models.site_model else None
    scaled = site.applied_to(manifest) if site else manifest
    added = [site.model_dump_json().encode()] if site else []
    with ExitStack() as stack:
        load, device = _loader(backend, cache, alive, threads, stack)
        engines = {}
        for name in ALWAYS_LOADED + ("expression",) * models.expression:
            parts = name == "pose" and bool(models.parts or (site and site.heads))
            graph = _graph(backend, name, folder, scaled, parts)
            engines[name] = load(name + "-parts" * parts, INPUT_SHAPES[name], graph)  # cached apart
        agreements = {name: agreement(folder, name, engine) for name, engine in engines.items()}
        worst = min(agreements, key=agreements.__getitem__)
        if agreements[worst] < LEAST_AGREEMENT:
            detail = f"the {worst} engine agrees {agreements[worst]:.0%} with the float network"
            raise UnusableError("wrong_answers", detail)
        own = None
        if given := models.own:
            behaviours = _own_model("own-behaviours", given.behaviours, len(given.classes), backend, load)
            pose = _own_model("own-pose", given.pose, None, backend, load) if given.pose else None
            own = OwnModels(behaviours, tuple(given.classes), pose)
            added += [
                str(given.classes).encode(),
                *(path.read_bytes() for path in (given.behaviours, given.pose) if path),
            ]
        yield Engines(
            detect=engines["detect"],
            pose=engines["pose"],
            manifest=manifest,
            backend=backend,
            device=device,
            agreement=agreements[worst],
            version=hashlib.sha256(b"".join([manifest.version.encode(), *added])).hexdigest()[:8]
            if added
            else manifest.version,
            expression=engines.get("expression"),
            site_heads=site.heads if site else {},
            own=own,
        )


@contextmanager
def open_engines(
    runtime: Runtime,
    cache: Path,
    alive: Callable[[], None] = lambda: None,
    *,
    folder: Path = SHIPPED,
    models: Models = _SHIPPED_ONLY,
) -> Iterator[Engines]:
    passed_over: list[tuple[Backend, Setback, str]] = []
    for backend in GRAPHS:
        # A user's models come with no INT8 ranges.
        if runtime not in ("auto", backend.split("-")[0]) or (models.own and backend.endswith("int8")):
            continue
        with ExitStack() as stack:
            try:
                engines = stack.enter_context(
                    open_backend(backend, cache, alive, folder=folder, models=models)
                )
            except InputError:
                raise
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
