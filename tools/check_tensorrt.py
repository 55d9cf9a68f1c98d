"""Type-checks the TensorRT backend against NVIDIA's real Python bindings. It needs no GPU.

This proves names and signatures, never behaviour. The bindings are proprietary, so their stubs are
made here and never committed.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

BACKEND = Path("edge/inference/gpu.py")
WORK = Path("build/tensorrt")
# For each version: a call that it no longer has, to show that the check can fail.
REMOVED = {"10.3.0": "execute_async_v2", "10.16.1.11": "execute_async_v2", "11.4.0.106": "BuilderFlag.INT8"}
_MISTAKES = {
    "execute_async_v2": ("execute_async_v3", "execute_async_v2"),
    "BuilderFlag.INT8": ("trt.MemoryPoolType.WORKSPACE", "trt.BuilderFlag.INT8"),
}
# The bindings link to NVIDIA's libraries. A placeholder with these symbols lets them be imported.
_SYMBOLS = (
    "createInferBuilder_INTERNAL", "createInferRuntime_INTERNAL", "createInferRefitter_INTERNAL",
    "createNvOnnxParser_INTERNAL", "createNvOnnxParserRefitter_INTERNAL", "getPluginRegistry",
    "getBuilderPluginRegistry", "getNvOnnxParserVersion", "initLibNvInferPlugins",
)  # fmt: skip
_MYPY_INI = """
[mypy]
follow_imports = silent
check_untyped_defs = True
[mypy-pycuda.*,onnxruntime.*]
ignore_missing_imports = True
[mypy-tensorrt_bindings.*]
ignore_errors = True
"""


def make_stubs(version: str) -> Path:
    folder = (WORK / version).absolute()
    stubs, site = folder / "stubs", folder / "site"
    if (stubs / "tensorrt/__init__.pyi").exists():
        return stubs
    shutil.rmtree(folder, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", str(site)]
    subprocess.run([*pip, f"tensorrt-cu12-bindings=={version}"], check=True)
    source = "".join(f"void *{symbol}(void) {{ return 0; }}\n" for symbol in _SYMBOLS)
    for library in ("nvinfer", "nvonnxparser", "nvinfer_plugin"):
        target = site / f"lib{library}.so.{version.split('.')[0]}"
        subprocess.run(
            ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", target], input=source, text=True, check=True
        )
    stubgen = [
        str(Path(sys.executable).with_name("stubgen")),
        "-q",
        "-m",
        "tensorrt_bindings.tensorrt",
        f"-o{stubs}",
    ]
    subprocess.run(
        stubgen, env=os.environ | {"LD_LIBRARY_PATH": str(site), "PYTHONPATH": str(site)}, check=True
    )
    stub = stubs / "tensorrt_bindings/tensorrt.pyi"
    lines = stub.read_text().splitlines(keepends=True)
    stub.write_text("".join(line for line in lines if "def add_scale_nd" not in line))  # not valid Python
    stub.with_name("__init__.pyi").touch()
    (stubs / "tensorrt").mkdir()
    (stubs / "tensorrt/__init__.pyi").write_text(
        "from tensorrt_bindings.tensorrt import *\n__version__: str\n"
    )
    return stubs


def type_check(stubs: Path, source: str) -> "subprocess.CompletedProcess[str]":
    (WORK / "mypy.ini").write_text(_MYPY_INI)
    command = [
        sys.executable,
        "-m",
        "mypy",
        f"--config-file={WORK}/mypy.ini",
        f"--cache-dir={stubs.parent}/cache",
        "-c",
        source,
    ]
    return subprocess.run(command, env=os.environ | {"MYPYPATH": str(stubs)}, capture_output=True, text=True)


def main() -> None:
    source = BACKEND.read_text()
    for version, removed in REMOVED.items():
        stubs = make_stubs(version)
        if (result := type_check(stubs, source)).returncode:
            sys.exit(f"{BACKEND} does not fit TensorRT {version}:\n{result.stdout}{result.stderr}")
        if (
            f'has no attribute "{removed.split(".")[-1]}"'
            not in type_check(stubs, source.replace(*_MISTAKES[removed])).stdout
        ):
            sys.exit(f"the stubs of TensorRT {version} did not catch {removed}")
        print(f"TensorRT {version}: every call fits, and {removed} is caught")


if __name__ == "__main__":
    main()
