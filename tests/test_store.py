import pytest

from edge.errors import RunError
from edge.pipeline.recorder import Recorder
from edge.store import expiry
from edge.store.database import open_for_writing, throwaway
from edge.store.expiry import expire
from edge.store.outbox import Outbox
from tests.builders import MODEL, Scene, config, replay

DAY_S = 86_400
NOW_S = 1_800_000_000


def rows(db, table):
    return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def test_numbers_and_times_carry_on_across_restarts(tmp_path):
    for _ in range(2):
        with open_for_writing(tmp_path) as db:
            messages = replay(Scene(), 120, db=db)[1]
    windows = [message for message in messages if message["type"] == "window"]
    stream = windows[0]["id"].split(":")[0]
    assert [window["id"] for window in windows] == [f"{stream}:{seq}" for seq in (1, 2, 3, 4)]
    assert [window["start"] for window in windows] == sorted({window["start"] for window in windows})


def test_files_are_private_and_there_is_one_writer(tmp_path):
    with open_for_writing(tmp_path / "state") as db:
        replay(Scene(), 60, db=db)
        assert {path.stat().st_mode & 0o777 for path in (tmp_path / "state").iterdir()} == {0o600}
        with pytest.raises(RunError, match="in use"), open_for_writing(tmp_path / "state"):
            pass


def test_a_window_that_cannot_be_queued_is_not_stored():
    db = throwaway()
    db.execute("CREATE TRIGGER full BEFORE INSERT ON outbox BEGIN SELECT raise(ABORT, 'disk full'); END")
    with pytest.raises(Exception, match="disk full"):
        replay(Scene(), 60, db=db)
    assert rows(db, "windows") == rows(db, "seats") == 0


def test_a_lesson_that_a_crash_left_open_is_closed_at_the_next_start():
    db = throwaway()
    with pytest.raises(ZeroDivisionError):
        replay(Scene(works=lambda camera, t: 1 / (150 - t)), 180, db=db)
    Recorder(db, config(), MODEL, "recording")
    *windows, lesson = Outbox(db).unsent(0, 9)
    assert len(windows) == 2
    assert b'"observed_windows":2' in lesson.payload


def test_expiry_takes_seat_data_off_the_disk_and_keeps_unsent_messages(tmp_path):
    with open_for_writing(tmp_path) as db:
        expire(db, 30, 0, NOW_S)
        replay(Scene(), 60, db=db)
        expire(db, 30, 0, NOW_S + 29 * DAY_S)
        assert rows(db, "seats") == 20
        expire(db, 30, 0, NOW_S + 31 * DAY_S)
        assert rows(db, "seats") == rows(db, "seat_counts") == rows(db, "windows") == 0
        assert Outbox(db).backlog() == 2
        assert not any(b"R2C3" in path.read_bytes() for path in tmp_path.iterdir())


def test_without_a_trusted_clock_data_ages_by_running_time():
    db = throwaway()
    replay(Scene(), 60, db=db)
    expire(db, 30, 29 * DAY_S, None)
    expire(db, 30, 0, NOW_S)  # the leap from 1970 to today is not age
    assert rows(db, "seats") == 20
    expire(db, 30, 2 * DAY_S, None)
    assert rows(db, "seats") == 0


def test_a_full_outbox_drops_its_oldest(monkeypatch):
    monkeypatch.setattr(expiry, "MAX_UNSENT", 2)
    db = throwaway()
    replay(Scene(), 240, db=db)
    assert expire(db, 30, 0, None) == 3
    assert [letter.row for letter in Outbox(db).unsent(0, 9)] == [4, 5]
