"""Timetables, pauses, bad clocks and bad disks."""

import json
import math
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from edge.errors import RunError
from edge.store.database import FILE_NAME, open_for_writing, set_aside_files, stream_id
from edge.store.expiry import expire
from edge.store.loading import load_lesson
from edge.store.outbox import Outbox
from edge.store.pause import pause, resume
from edge.store.seat_maps import load_seat_maps
from tests.builders import Scene, config, counts, replay
from tests.school import MONDAY_S, School

TIMETABLE = {
    "zone": "UTC",
    "lessons": [{"days": "mon", "start": "8:02", "end": "8:05", "teacher": "t-secret"}],
}


@pytest.fixture
def school(tmp_path):
    with open_for_writing(tmp_path) as db:
        yield lambda **settings: School(db, config(state_dir=tmp_path, sample_rate=1, **settings))


def test_cameras_are_open_in_lessons_only_and_health_says_until_when(school):
    box = school(timetable=TIMETABLE).run(420)
    assert box.camera_log == [("open", 120), ("close", 300)]
    assert box.summary() == [
        ("observed", "08:02"),
        ("observed", "08:03"),
        ("observed", "08:04"),
        ("lesson", "08:02"),
    ]
    closed = dict.fromkeys(
        (health.closed_for, health.closed_until and f"{health.closed_until:%d %H:%M}")
        for health in box.health
    )
    assert list(closed) == [("timetable", "04 08:02"), (None, None), ("timetable", "11 08:02")]
    assert "t-secret" not in f"{box.sent} {box.health}"
    assert load_lesson(box.db, 1, config()).tags.teacher == "t-secret"


def test_a_pause_closes_the_cameras_outlasts_a_restart_and_withholds_its_windows(school, tmp_path):
    box = school(timetable=TIMETABLE)
    box.events = {175: lambda: pause(tmp_path, math.inf), 230: lambda: resume(tmp_path)}
    box.run(180).run(180)
    assert box.camera_log == [("open", 120), ("close", 175), ("open", 230), ("close", 300)]
    windows = [(message["state"], message["people"]) for message in box.sent if message["type"] == "window"]
    assert windows == [("paused", None), ("paused", None), ("observed", 20)]


def test_a_restart_within_a_window_sends_that_window_once(school):
    box = school(timetable=TIMETABLE).run(215).run(100)
    assert [start for state, start in box.summary() if state != "lesson"] == ["08:02", "08:03", "08:04"]


def test_until_the_clock_is_right_timetabled_cameras_stay_closed(school):
    box = school(timetable=TIMETABLE)
    box.synced, box.events = (
        False,
        {200: lambda: setattr(box, "synced", True), 210: lambda: setattr(box, "synced", False)},
    )
    box.run(400)
    assert box.health[0].closed_for == "clock"
    assert box.camera_log == [("open", 200), ("close", 300)]  # a clock that was right stays trusted


def test_a_timed_pause_holds_while_the_clock_is_in_doubt(school, tmp_path):
    box = school()
    pause(tmp_path, MONDAY_S + 30)
    box.synced, box.events = False, {100: lambda: setattr(box, "synced", True)}
    assert box.run(120).camera_log[0] == ("open", 100)


def test_a_clock_that_falls_back_to_1970_spoils_no_window_and_prunes_nothing(school):
    box = school()
    box.synced = False
    box.events = {
        70: lambda: setattr(box, "lead_s", 0),
        190: lambda: vars(box).update(lead_s=MONDAY_S + 200 * 86_400, synced=True),
    }
    windows = box.run(900).sent[:15]
    assert [(window["seq"], window["seconds"], window["state"]) for window in windows] == [
        (seq, 60, "observed") for seq in range(1, 16)
    ]
    assert [(window["start"][:7], window["clock_trusted"]) for window in windows[:4]] == [
        ("2027-01", False),
        ("1970-01", False),
        ("1970-01", False),
        ("2027-07", True),
    ]
    assert len(load_lesson(box.db, 1, config()).windows) == 15


def test_a_full_disk_is_reported_and_outlived(school):
    box = school()
    pages = box.db.execute("PRAGMA page_count").fetchone()[0]
    box.db.execute(f"PRAGMA max_page_count = {pages + 2}")
    box.events = {900: lambda: box.db.execute("PRAGMA max_page_count = 100000")}
    *windows, lesson = box.run(1200).sent
    assert 0 < box.health[-1].lost_windows == 20 - len(windows)
    assert [window["start"][11:16] for window in windows[-5:]] == [f"08:{minute}" for minute in range(15, 20)]
    assert lesson["windows"] == len(windows)


def overwrite_a_page(path):
    with path.open("r+b") as file:
        file.seek(3 * 4096)
        file.write(b"\xa5" * 4096)


@pytest.mark.parametrize(
    ("harm", "owner", "why"),
    [
        (overwrite_a_page, "box/north/b204", "it is damaged"),
        (lambda path: path.write_bytes(b"\xa5" * 9000), "box/north/b204", "it is damaged"),
        (lambda path: None, "clone/north/b204", "it comes from another box or room"),
        (lambda path: None, "box/north/b205", "it comes from another box or room"),
    ],
)
def test_a_damaged_or_cloned_database_is_set_aside_until_it_expires(tmp_path, harm, owner, why):
    with open_for_writing(tmp_path, "box/north/b204") as db:
        first_stream = stream_id(db)
        replay(Scene(), 60, db=db)
    harm(tmp_path / FILE_NAME)
    with open_for_writing(tmp_path, owner) as db:
        assert (stream_id(db) != first_stream, Outbox(db).backlog(), load_seat_maps(db)) == (True, 0, {})
        assert list(set_aside_files(db).values()) == [why]
        expire(db, 30, 31 * 86_400, None)
    assert [path.name for path in tmp_path.iterdir()] == [FILE_NAME]


def test_a_log_cut_short_by_a_power_cut_loses_only_its_last_window(tmp_path):
    with open_for_writing(tmp_path / "a") as db:
        replay(Scene(), 180, db=db)
        shutil.copytree(tmp_path / "a", tmp_path / "b")
    log = tmp_path / "b" / f"{FILE_NAME}-wal"
    log.write_bytes(log.read_bytes()[:-30_000])
    with open_for_writing(tmp_path / "b") as db:
        assert (len(load_lesson(db, 1, config()).windows), Outbox(db).backlog(), set_aside_files(db)) == (
            2,
            2,
            {},
        )


def test_a_database_of_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.executescript(Path(__file__).with_name("format-1-sample.sql").read_text("utf-8"))
    with open_for_writing(tmp_path) as db:
        lesson = load_lesson(db, 1, config())
        assert (len(lesson.seats), len(lesson.windows), lesson.tags.teacher) == (12, 3, "t1")
        assert counts(lesson, "hand_raised") == {"R2C2": 2}
        assert len(load_seat_maps(db)["front"]) == 12
        assert [json.loads(letter.payload)["people"] for letter in Outbox(db).between(0, math.inf)] == [
            12
        ] * 4


def test_a_database_from_a_newer_version_is_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(RunError, match="newer"), open_for_writing(tmp_path):
        pass
