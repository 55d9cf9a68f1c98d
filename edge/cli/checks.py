"""`doctor` and `calibrate`."""

from pathlib import Path

import typer

from edge.config.load import load_config
from edge.ops.calibrate import describe, survey, write_pictures
from edge.ops.doctor import examine
from edge.report.files import make_folder


def doctor(config_file: Path) -> None:
    failed = False
    for finding in examine(load_config(config_file)):
        print(f"{finding.level:4}  {finding.subject}: {finding.words}", flush=True)
        failed |= finding.level == "FAIL"
    raise typer.Exit(int(failed))


def calibrate(config_file: Path, seconds: float, folder: Path | None) -> None:
    config = load_config(config_file)
    if folder:
        make_folder(folder)
    found = survey(config, seconds, need_pictures=folder is not None)
    print("\n".join(describe(config, found)))
    for path in write_pictures(config, found, folder) if folder else ():
        print(f"Wrote {path}. It shows the room, with the people who were found blurred.")
