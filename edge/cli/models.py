"""The `engines` and `adapt` commands. Like those in main.py, each imports what it needs when it runs."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.exits import command_group

engines = command_group("Export, build, time and calibrate the engines.")
adapt = command_group("Teach the box its own room.")
OptionalConfig = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Use this config's engine cache.")
]


class Target(str, Enum):
    TENSORRT = "tensorrt"
    CPU = "cpu"


@engines.command("export")
def export_engines(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the ONNX files.")],
    runtime: Annotated[Target, typer.Option(help="The runtime that will execute them.")] = Target.TENSORRT,
) -> None:
    """Write the ONNX graphs that a runtime executes."""
    from edge.cli import engines

    engines.export(runtime.value, out)


@engines.command()
def build(config: OptionalConfig = None) -> None:
    """Build and check the TensorRT engines, so that the daemon starts at once."""
    from edge.cli import engines

    engines.build(config)


@engines.command()
def bench(
    config: OptionalConfig = None, threads: Annotated[int, typer.Option(min=1, help="CPU threads.")] = 1
) -> None:
    """Time every runtime and precision on this box, and print a table to send us."""
    from edge.cli import engines

    engines.bench(config, threads)


Source = Annotated[
    Path | None, typer.Argument(help="A video or a folder of frames; else the config's cameras.")
]
Cameras = Annotated[Path | None, typer.Option("--config", metavar="FILE", help="For its cameras and masks.")]
LiveSeconds = Annotated[float, typer.Option(min=2, max=86_400, help="How long to watch a live camera.")]
SiteFolder = Annotated[Path, typer.Option(metavar="DIR", help="The site model's folder.")]


@engines.command()
def calibrate(
    out: SiteFolder, source: Source = None, config: Cameras = None, seconds: LiveSeconds = 60
) -> None:
    """Take new INT8 scales from this room's frames, if they agree better with float."""
    from edge.cli import adapting

    adapting.calibrate(source, config, out, seconds)


@adapt.command()
def collect(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to store the pictures and labels.")],
    source: Source = None,
    config: Cameras = None,
    frames: Annotated[int, typer.Option(min=1, max=200, help="How many to keep.")] = 20,
    seconds: LiveSeconds = 600,
) -> None:
    """Store the frames most worth labelling, which show faces, with proposed labels."""
    from edge.cli import adapting

    adapting.collect(source, config, out, frames, seconds)


@adapt.command()
def fit(
    data: Annotated[Path, typer.Option(metavar="DIR", help="Holds images/, labels/ and classes.txt.")],
    out: SiteFolder,
) -> None:
    """Fit this room's own behaviour heads from corrected labels."""
    from edge.cli import adapting

    adapting.fit(data, out)
