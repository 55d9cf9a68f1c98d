import numpy as np
import pytest

from edge.room.plan import places
from tests.builders import SIZE_WH, Scene, classroom, counts, heads_of, replay


@pytest.mark.parametrize(
    ("rows", "columns", "aside_m", "empty"),
    [
        (3, 4, 0, 0),
        (5, 6, 0, 4),
        (5, 6, 2.8, 4),
        (5, 6, -2.8, 4),
        (10, 12, 1, 15),
        (1, 6, 0, 0),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_rows_and_columns_come_out_as_the_room_has_them(rows, columns, aside_m, empty, seed):
    rng, room = np.random.default_rng(seed), classroom(rows, columns, seed)
    seats = room.seats()
    for seat in rng.choice(list(seats), empty, replace=False):
        del seats[seat]
    points_m = np.array([(*place, 1.11) for place in seats.values()]) + rng.normal(0, 0.025, (len(seats), 3))
    heads = heads_of(room.pupils_camera(SIZE_WH, aside_m), points_m)
    heads[:, 2] *= rng.normal(1, 0.04, len(heads))
    assert [place.label for place in places(heads, SIZE_WH)] == list(seats)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 40])
def test_scattered_seats_each_get_a_label_of_their_own(count):
    heads = np.random.default_rng(count).uniform((0, 0, 20), (1920, 1080, 80), (count, 3))
    assert len({place.label for place in places(heads, SIZE_WH)}) == count


def test_the_first_window_is_counted_from_its_start():
    lesson, _ = replay(Scene(does=lambda seat, t: {"hand_raised"} if seat == "R2C3" and t < 3 else set()), 60)
    assert counts(lesson, "hand_raised") == {"R2C3": 1}
    assert {seat.label: seat.seated_s for seat in lesson.seats} == dict.fromkeys(classroom().seats(), 60)


def test_a_late_arrival_gets_a_seat():
    lesson, _ = replay(Scene(does=lambda seat, t: None if seat == "R3C2" and t < 80 else set()), 180)
    assert {seat.label: seat.seated_s for seat in lesson.seats}["R3C2"] == 100
    assert len(lesson.seats) == 20


def test_a_standing_pupil_keeps_their_seat():
    lesson, _ = replay(
        Scene(does=lambda seat, t: {"standing"} if seat == "R2C2" and 30 < t < 100 else set()), 120
    )
    assert counts(lesson, "standing") == {"R2C2": 1}
    assert [seat.seated_s for seat in lesson.seats] == [120] * 20


def test_a_teacher_who_stops_in_front_of_a_pupil_and_hides_them_takes_no_seat():
    x, y = classroom().seats()["R2C3"]
    scene = Scene(
        does=lambda seat, t: None if seat == "R2C3" and 39 < t < 70 else set(),
        teacher=lambda t: (x + 0.2, y - 0.3 - 0.5 * min(max(40 - t, t - 70, 0), 6)),
    )
    lesson, messages = replay(scene, 120, rate=5)
    assert len(lesson.seats) == 20
    assert counts(lesson, "standing") == {}
    assert messages[0]["people"] == 20


def test_two_views_of_one_class_count_it_once_and_cover_for_each_other():
    room = classroom()
    cameras = {"left": room.pupils_camera(SIZE_WH, -1.5), "right": room.pupils_camera(SIZE_WH, 1.5)}
    _, messages = replay(Scene(room, cameras=cameras, works=lambda name, t: name == "right" or t < 80), 180)
    assert [(m["people"], m["coverage"]) for m in messages if m["type"] == "window"] == [(20, 1)] * 3
