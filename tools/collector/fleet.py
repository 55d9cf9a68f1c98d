"""The one list of rooms, and the broker config that follows from it."""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import AfterValidator, Field, ValidationInfo

from edge.config.section import Section
from edge.config.types import MqttConfig, Name
from edge.messages.types import topic_for

MAX_MESSAGE_BYTES = 4096
COLLECTOR_USER = "classroom"
POSTGRES = ("postgresql://", "postgres://")
_MESSAGES_A_ROOM_DAY = 2 * 2880  # 30 s windows day and night, and as many again for health and lessons


def _database(where: str, info: ValidationInfo) -> str:
    if "://" in where and not where.startswith(POSTGRES):
        raise ValueError("must be a file for SQLite, or start with postgresql://")
    return where if where.startswith(POSTGRES) else str(Path(info.context or "") / where)


class Fleet(Section):
    mqtt: MqttConfig
    sites: dict[Name, list[Name]] = Field(min_length=1)
    database: Annotated[str, AfterValidator(_database)] = Field(
        "fleet.sqlite", validate_default=True, repr=False
    )
    outage_days: int = Field(3, ge=1, le=30)  # how long the broker holds messages for an absent collector
    shared: bool = False  # off by default, as mosquitto forgets a shared subscription when it restarts
    silent_after_s: int = Field(300, ge=1)

    @property
    def rooms(self) -> list[tuple[str, str]]:
        return [(site, room) for site, rooms in self.sites.items() for room in dict.fromkeys(rooms)]


def box_user(site: str, room: str) -> str:
    return quote(f"{site}/{room}")  # a password file cannot hold a colon


def acl(fleet: Fleet) -> str:
    # After a restart and a reload, mosquitto forgets an absent subscriber's own rules and drops its messages.
    # It keeps patterns, and this one fits only the user who is named like the topics' first level.
    lines = ["pattern read %u/v1/#", "", f"user {COLLECTOR_USER}"]
    lines += [f"topic write {topic_for('+', '+', kind)}" for kind in ("status", "health")]  # to retire a room
    for site, room in fleet.rooms:
        lines += ["", f"user {box_user(site, room)}", f"topic write {topic_for(site, room, '+')}"]
    return "\n".join(lines) + "\n"


def broker_settings(fleet: Fleet, folder: Path) -> str:
    """Everything but the listener, whose address and certificates are the server owner's."""
    return f"""\
allow_anonymous false
password_file {folder / "passwords"}
acl_file {folder / "acl"}
max_packet_size {2 * MAX_MESSAGE_BYTES}
# Past this many, mosquitto drops a message and still tells the box that all is well.
max_queued_messages {len(fleet.rooms) * fleet.outage_days * _MESSAGES_A_ROOM_DAY}
max_inflight_messages 500
persistence true
autosave_interval 60
"""
