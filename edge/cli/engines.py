"""`engines export`, `build` and `bench`."""

import platform
import shlex
from importlib.metadata import version
from pathlib import Path

from edge.config.load import load_config
from edge.errors import RunError
from edge.inference.engine import INPUT_SHAPES
from edge.inference.engines import GRAPHS, Models, graph_for, open_engines, user_cache
from edge.inference.manifest import load_manifest
from edge.ops.bench import time_backend
from edge.report.files import make_folder


def _cache(config_file: Path | None) -> Path:
    return load_config(config_file).engine_cache if config_file else user_cache()


def export(runtime: str, out: Path) -> None:
    make_folder(out)
    for backend in (backend for backend in GRAPHS if backend.startswith(runtime)):
        for name, shapes in INPUT_SHAPES.items():
            path = out / f"{name}.{backend.split('-')[1]}.onnx"
            path.write_bytes(graph_for(backend, name).SerializeToString())
            flags = (
                f"--{bound}Shapes=pixels:{'x'.join(map(str, shape))}"
                for bound, shape in zip(("min", "opt", "max"), shapes, strict=True)
            )
            print(
                f"trtexec --onnx={shlex.quote(str(path))} --stronglyTyped {' '.join(flags)}"
                if runtime == "tensorrt"
                else path
            )


def build(config_file: Path | None) -> None:
    cache = _cache(config_file)
    models = Models.of(load_config(config_file)) if config_file else Models()
    with open_engines("tensorrt", cache, models=models) as engines:
        print(f"{engines.backend} is ready in {cache}")
        print(f"{engines.device}, {engines.agreement:.0%} agreement with float")


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def bench(config_file: Path | None, threads: int) -> None:
    cache = _cache(config_file)
    print(f"{platform.platform()}, ONNX Runtime {version('onnxruntime')}")
    print(f"Model {load_manifest().version}, CPU threads: {threads}\n")
    _row("Runtime", "On", "Detection, ms a frame", "Pose, ms a person", "Agreement with float")
    _row(*["---"] * 5)
    for backend in GRAPHS:
        try:
            timing = time_backend(backend, cache, threads)
        except RunError as error:
            _row(backend, f"not run: {error}", "", "", "")
        else:
            _row(
                backend,
                timing.device,
                f"{timing.detect_ms:.1f}",
                f"{timing.pose_ms_each:.2f}",
                f"{timing.agreement:.3f}",
            )
