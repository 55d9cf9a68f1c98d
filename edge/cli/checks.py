"""`doctor`."""

from pathlib import Path

import typer

from edge.config.load import load_config
from edge.ops.doctor import examine


def doctor(config_file: Path) -> None:
    failed = False
    for finding in examine(load_config(config_file)):
        print(f"{finding.level:4}  {finding.subject}: {finding.words}", flush=True)
        failed |= finding.level == "FAIL"
    raise typer.Exit(int(failed))
