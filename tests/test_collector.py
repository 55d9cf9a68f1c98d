import json
import random
import re
import signal
import subprocess
import time
from contextlib import closing
from datetime import datetime, timezone
from pathlib import Path

import pytest

from edge.errors import RunError
from edge.messages.types import HealthMessage, topic_of
from edge.publish.call import call_broker
from edge.store.database import open_for_writing
from tests.builders import MODEL, Scene, replay
from tests.central import PASSWORD, Central
from tests.servers import wait_until
from tools.collector.findings import findings
from tools.collector.fleet import Fleet, box_user
from tools.collector.intake import Arrival, store
from tools.collector.simulator import simulate
from tools.collector.tables import Database

ROOM = ("north", "b204")
FLEET = Fleet(mqtt={"host": "127.0.0.1"}, sites={"north": ["b204", "b205"]})


def windows(count, source="live", room=ROOM, seed=0):
    return list(
        simulate([room], count, source, datetime(2027, 1, 4, 10, tzinfo=timezone.utc), random.Random(seed))
    )


def health(stream="aaaaaaaa", room="b204"):
    box = {"site": "north", "room": room, "model": MODEL, "config": MODEL, "stream": stream, "source": "live"}
    return HealthMessage(
        **box,
        cameras=[],
        runtime="cpu-int8",
        passed_over=[],
        closed_for=None,
        closed_until=None,
        sample_rate=5,
        temperature_c=None,
        lost_windows=0,
        database_set_aside=False,
        clock_trusted=True,
        backlog=0,
        refused=False,
        disk_free_mb=9,
    )


def arrivals(messages, retained=False):
    return [Arrival(topic_of(message), message.model_dump_json().encode(), retained) for message in messages]


def publish(login, messages, retain=False):
    with call_broker(login) as call:
        for arrival in messages:
            call.publish(arrival.topic, arrival.payload, retain=retain)


@pytest.fixture
def db(database):
    with closing(Database(database)) as db:
        yield db


@pytest.fixture
def central(request, tmp_path, database):
    with closing(Central(tmp_path, database, shared="share" in request.node.name)) as central:
        yield central


on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def test_duplicates_are_dropped_recordings_kept_apart_and_missing_figures_are_null(db):
    store(db, arrivals(windows(40) * 2 + windows(5, "recording", seed=1)), [ROOM], 0)
    assert db.read("SELECT count(*) FROM windows") + db.read("SELECT count(*) FROM recorded_windows") == [
        (40,),
        (5,),
    ]
    assert set(db.read("SELECT state = 'observed', hand_raised IS NULL, look_up IS NULL FROM windows")) == {
        (True, False, False),
        (False, True, True),
    }


def test_gaps_silent_rooms_and_rival_boxes_are_found(db):
    sent = windows(10)
    store(db, arrivals([*sent[:3], *sent[7:], health()]), FLEET.rooms, 0)
    store(db, arrivals([health(room="b205")], retained=True), FLEET.rooms, 0)
    store(db, arrivals([health("bbbbbbbb")]), FLEET.rooms, 30)
    gap, silent = findings(db, FLEET, 40)  # a replaced box is no rival
    assert re.search(
        r"north/b204: stream \w+ lacks windows 4 to 7; on the box, replay --from 2027-01-04T09:52", gap
    )
    assert silent == "silent    north/b205: never heard from"
    store(db, arrivals([*sent, health()]), FLEET.rooms, 60)
    assert [line[:20] for line in findings(db, FLEET, 70)] == ["silent    north/b205", "two boxes north/b204"]
    assert next(findings(db, FLEET, 660)) == "silent    north/b204: last heard 10 minutes ago"


def test_the_example_queries_in_the_docs_run(db):
    store(db, arrivals(windows(40)), [ROOM], 0)
    queries = re.findall(
        r"(?s)```sql\n(.*?)```", (Path(__file__).parents[1] / "docs/collector.md").read_text("utf-8")
    )
    assert [len(db.read(query)) > 0 for query in queries] == [True, True]


def test_bad_messages_never_stop_the_collector(central):
    good = windows(3)
    (topic, payload, _), fields = arrivals(good)[0], good[0].model_dump(mode="json")
    changes = [
        {"room": "b205"},
        {"seq": 2**63},
        {"seq": 7},
        {"people": 3},
        {"seat": "R1C1"},
        {"start": "0001-01-01T00:00:00+09:00"},
        {"site": "a\0b"},
        {"coverage": float("nan")},
    ]
    bad = [
        b"",
        b"\xff\xfe",
        b"[" * 4000,
        b"null",
        payload[:-5],
        payload + b" " * 5000,
        *(json.dumps(fields | change).encode() for change in changes),
    ]
    central.start_collector()
    with pytest.raises(RunError):
        publish(central.login(), [Arrival(topic, bytes(10**6), False)])  # the broker itself refuses this one
    publish(central.login(), [Arrival(topic, payload, False) for payload in bad] + arrivals(good))
    wait_until(lambda: central.count("windows") == 3)
    assert central.read("SELECT sum(messages) FROM rejected") == [(len(bad),)]
    assert central.stop_collector() == 0


@on_sqlite
def test_a_box_can_write_its_own_room_only_and_read_nothing(central):
    other = ("north", "8:30 三年级")
    central.start_collector()
    with pytest.raises(RunError, match="Not authorized"):
        publish(central.login(), arrivals(windows(1, room=other)))
    publish(central.login(box_user(*other)), arrivals(windows(2, room=other)))
    wait_until(lambda: central.count("windows") == 2)
    assert central.read("SELECT DISTINCT site, room FROM windows") == [other]
    publish(central.login(), arrivals([health()]), retain=True)
    assert retained(central, "north/b204") == ""


def retained(central, user):
    login = ["-h", "127.0.0.1", "-p", str(central.broker.port), "-u", user, "-P", PASSWORD]
    return subprocess.run(
        ["mosquitto_sub", *login, "-t", "classroom/v1/#", "-W", "1"], capture_output=True, text=True
    ).stdout


@on_sqlite
def test_retiring_a_room_clears_what_the_broker_retains(central):
    publish(central.login(), arrivals([health()]), retain=True)
    assert "aaaaaaaa" in retained(central, "classroom")
    assert central.tool("retire", "north", "b204").returncode == 0
    assert retained(central, "classroom") == ""


@on_sqlite
def test_what_arrives_between_a_broker_restart_and_the_collectors_return_is_kept(central):
    central.start_collector()
    central.stop_collector()
    central.broker.stop()
    central.start_broker()
    central.broker.process.send_signal(signal.SIGHUP)  # as when a room is added
    time.sleep(0.4)
    publish(central.login(), arrivals(windows(5)))
    central.start_collector()
    wait_until(lambda: central.count("windows") == 5, 5)


def test_two_collectors_share_the_load(central):
    for name in "ab":
        central.start_collector(name)
    central.stop_collector("b")  # its half waits for it at the broker
    publish(central.login(), arrivals(windows(200)))
    wait_until(lambda: central.count("windows") >= 100)
    time.sleep(0.3)
    assert central.count("windows") == 100
    central.start_collector("b")
    wait_until(lambda: central.count("windows") == 200)


@on_sqlite
def test_what_a_full_broker_dropped_shows_as_a_gap_and_replay_fills_it(central, cli, tmp_path):
    central.broker.stop()
    central.start_broker("max_queued_messages 10")
    central.start_collector()
    central.stop_collector()
    with open_for_writing(tmp_path / "state") as db:
        sent = replay(Scene(), 50 * 30, rate=0.1, db=db, window_seconds=30)[1]
    box = {"site": "north", "room": "b204", "state_dir": "state", "cameras": [{"name": "a", "source": "a"}]}
    (tmp_path / "room.yaml").write_text(
        json.dumps(box | {"mqtt": central.login().model_dump() | {"password": PASSWORD}})
    )
    assert (
        cli("replay", "--config", "room.yaml", "--to", sent[49]["start"]).stdout
        == "The broker took 50 messages\n"
    )
    central.start_collector()
    cli("replay", "--config", "room.yaml", "--from", sent[49]["start"])
    wait_until(lambda: central.read("SELECT max(seq) FROM recorded_windows") == [(50,)])
    (since,) = re.findall(
        r"lacks windows 11 to 49; on the box, replay --from (\S+)", central.tool("report").stdout
    )
    cli("replay", "--config", "room.yaml", "--from", since)
    wait_until(lambda: central.count("recorded_windows") == 50)
    assert "gap" not in central.tool("report").stdout
