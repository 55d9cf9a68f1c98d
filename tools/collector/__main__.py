"""python -m tools.collector COMMAND --config fleet.yaml"""

import random
import signal
import socket
import time
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.exits import command_group, on_signals, run_commands
from edge.config.load import load_yaml
from edge.errors import InputError
from edge.messages.types import topic_for, topic_of
from edge.publish.call import call_broker
from tools.collector import simulator
from tools.collector.findings import findings
from tools.collector.fleet import COLLECTOR_USER, Fleet, acl, box_user, broker_settings
from tools.collector.subscriber import collect
from tools.collector.tables import Database

app = command_group("The central server's tools.")
FleetFile = Annotated[Path, typer.Option("--config", metavar="FILE", help="The YAML list of rooms.")]


@app.command()
def run(
    config: FleetFile,
    name: Annotated[
        str, typer.Option(help="Each collector needs its own, and must keep it.")
    ] = socket.gethostname(),
) -> None:
    """Store what the boxes send."""
    collect(load_yaml(config, Fleet), name, on_signals(signal.SIGTERM, signal.SIGINT))


@app.command()
def report(config: FleetFile) -> None:
    """List gaps, silent rooms, rooms with two boxes and rejected messages. Exits 1 if there are any."""
    fleet = load_yaml(config, Fleet)
    with closing(Database(fleet.database)) as db:
        found = list(findings(db, fleet, time.time()))
    print("\n".join(found) or f"All {len(fleet.rooms)} rooms are heard, with no gaps")
    raise typer.Exit(int(bool(found)))


@app.command()
def broker_config(
    config: FleetFile,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where mosquitto will read the files.")],
) -> None:
    """Write mosquitto's settings and one ACL for each box, and print the boxes' user names."""
    fleet = load_yaml(config, Fleet)
    if fleet.mqtt.username != COLLECTOR_USER:
        raise InputError(f"{config}: the generated ACL needs mqtt.username to be {COLLECTOR_USER}")
    out.mkdir(parents=True, exist_ok=True)
    (out / "classroom.conf").write_text(broker_settings(fleet, out.absolute()), encoding="utf-8")
    (out / "acl").write_text(acl(fleet), encoding="utf-8")
    (out / "passwords").touch(0o600)
    print("\n".join(box_user(*room) for room in fleet.rooms))


@app.command()
def retire(config: FleetFile, site: str, room: str) -> None:
    """Clear a room's retained status and health. Its stored data stays."""
    fleet = load_yaml(config, Fleet)
    if (site, room) not in fleet.rooms:
        raise InputError(f"{site}/{room} is not in {config}; retire a room before you take it off the list")
    with call_broker(fleet.mqtt) as call:
        for kind in ("status", "health"):
            call.publish(topic_for(site, room, kind), b"", retain=True)
    print(f"Retired {site}/{room}; now take it off the list")


@app.command()
def simulate(
    config: FleetFile,
    windows: Annotated[int, typer.Option(min=1, help="How many minutes each room sends.")] = 45,
    live: Annotated[bool, typer.Option("--live", help="Mark them as live, and not as recordings.")] = False,
) -> None:
    """Publish made-up windows for every room. The login must be allowed to write them."""
    fleet, now = load_yaml(config, Fleet), datetime.now(timezone.utc).replace(second=0, microsecond=0)
    with call_broker(fleet.mqtt) as call:
        for message in simulator.simulate(
            fleet.rooms, windows, "live" if live else "recording", now, random.Random()
        ):
            call.publish(topic_of(message), message.model_dump_json().encode())
    print(f"The broker took {windows * len(fleet.rooms)} windows")


if __name__ == "__main__":
    run_commands(app)
