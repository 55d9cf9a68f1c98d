"""Checks what arrives, and stores it once."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from datetime import timezone
from typing import NamedTuple

from pydantic import ValidationError

from edge.messages.rows import columns_of, row_of
from edge.messages.types import KINDS, HealthMessage, LessonMessage, Message, WindowMessage, topic_of
from tools.collector.fleet import MAX_MESSAGE_BYTES
from tools.collector.tables import PERIOD_TABLES, Database

Room = tuple[str, str]


class Arrival(NamedTuple):
    topic: str
    payload: bytes
    retained: bool  # the broker's memory, and so no sign of life


def check(arrival: Arrival, rooms: Container[Room]) -> tuple[Room, Message | str]:
    """The topic's room, and the message or why it is rejected."""
    *_, site, room, kind = arrival.topic.split("/")
    if (site, room) not in rooms:
        return ("", ""), "the room is not in the list"  # under one name, to bound the tally
    if len(arrival.payload) > MAX_MESSAGE_BYTES:
        return (site, room), "too large"
    try:
        message = KINDS[kind].model_validate_json(arrival.payload, strict=True)
    except ValidationError:
        return (site, room), f"not a valid {kind} message"
    if topic_of(message) != arrival.topic:  # the broker's ACL vouches for the topic only
        return (site, room), "it names another room than its topic"
    if isinstance(message, WindowMessage | LessonMessage):
        if (
            message.id.partition(":")[2].removeprefix("L") != str(message.seq)
            or not 1970 <= message.start.year < 9999
        ):
            return (site, room), f"not a valid {kind} message"
        message = message.model_copy(update={"start": message.start.astimezone(timezone.utc)})
    return (site, room), message


def store(db: Database, arrivals: Iterable[Arrival], rooms: Container[Room], now_s: float) -> None:
    periods: dict[str, list[tuple[object, ...]]] = defaultdict(list)
    latest, heard, rejected = {}, set(), Counter[tuple[str, ...]]()
    for arrival in arrivals:
        if not arrival.payload and arrival.topic.endswith(("/status", "/health")):  # a room being retired
            continue
        room, message = check(arrival, rooms)
        if isinstance(message, str):
            rejected[(*room, message)] += 1
        elif isinstance(message, WindowMessage | LessonMessage):
            table = f"{'recorded_' * (message.source == 'recording')}{message.type}s"
            periods[table].append((message.id.partition(":")[0], *row_of(message).values()))
        else:
            latest[(*room, message.type)] = message.model_dump_json()
            if isinstance(message, HealthMessage) and message.source == "live" and not arrival.retained:
                heard.add((*room, message.stream))
    # Rows go in key order, so that two collectors cannot deadlock over them.
    with db.transaction():
        for table, rows in sorted(periods.items()):
            marks = ", ?" * len(columns_of(PERIOD_TABLES[table]))
            db.write(f"INSERT INTO {table} VALUES (?{marks}) ON CONFLICT DO NOTHING", sorted(rows, key=str))
        db.write(
            "INSERT INTO latest VALUES (?, ?, ?, ?)"
            " ON CONFLICT (site, room, type) DO UPDATE SET payload = excluded.payload",
            ((*key, payload) for key, payload in sorted(latest.items())),
        )
        db.write(
            "INSERT INTO boxes VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (site, room, stream) DO UPDATE SET last_heard_s = excluded.last_heard_s",
            ((*key, now_s, now_s) for key in sorted(heard)),
        )
        db.write(
            "INSERT INTO rejected VALUES (?, ?, ?, ?) ON CONFLICT (site, room, reason)"
            " DO UPDATE SET messages = rejected.messages + excluded.messages",
            ((*key, count) for key, count in sorted(rejected.items())),
        )
