from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from edge.demo.camera import aim
from edge.room.plan import birds_eye, places
from edge.room.seats import SeatMap
from edge.room.tracking import Tracks, track
from edge.room.view import View, read_view
from edge.vision.people import Sight
from tests.builders import SIZE_WH, Scene, classroom, counts, heads_of, people_at, replay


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
    assert [place.label for place in places(birds_eye(heads, SIZE_WH))] == list(seats)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 40])
def test_scattered_seats_each_get_a_label_of_their_own(count):
    heads = np.random.default_rng(count).uniform((0, 0, 20), (1920, 1080, 80), (count, 3))
    assert len({place.label for place in places(birds_eye(heads, SIZE_WH))}) == count


def test_the_first_window_is_counted_from_its_start():
    lesson, _ = replay(Scene(does=lambda seat, t: {"hand_raised"} if seat == "R2C3" and t < 3 else set()), 60)
    assert counts(lesson, "hand_raised") == {"R2C3": 1}
    assert {seat.label: seat.seated_s for seat in lesson.seats} == dict.fromkeys(classroom().seats(), 60)


def test_a_late_arrival_gets_a_seat():
    lesson, _ = replay(Scene(does=lambda seat, t: None if seat == "R3C2" and t < 80 else set()), 180)
    assert {seat.label: seat.seated_s for seat in lesson.seats}["R3C2"] == 100
    assert len(lesson.seats) == 20


@pytest.mark.parametrize(
    ("gone_s", "seated_s"), [((30, 38), 120), ((58, 66), 118), ((30, 50), 100), ((112, 120), 112)]
)
def test_a_pupil_who_is_hidden_briefly_is_present_and_one_who_leaves_is_not(gone_s, seated_s):
    scene = Scene(does=lambda seat, t: None if seat == "R2C2" and gone_s[0] <= t < gone_s[1] else set())
    lesson, _ = replay(scene, 120)
    assert {seat.label: seat.seated_s for seat in lesson.seats}["R2C2"] == seated_s


def test_a_pupil_who_leans_into_the_next_column_pushes_nobody_out_of_their_row():
    seats = {(row, column): (0.75 * column, row) for row in (1, 2, 3) for column in range(1, 7)}
    del seats[1, 3], seats[3, 5]
    seats[3, 4] = (0.75 * 3.45, 2.6)
    found = places(np.array(list(seats.values()), float))
    assert [place.row for place in found] == [row for row, _ in seats]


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


@pytest.mark.parametrize(
    ("path", "held"),
    [
        ([(100, 250, 41)], [True, False]),  # the front pupil stands up
        ([(100, 250, 54)], [False, False]),  # someone nearer to the camera hides them
        ([(100, y, 38) for y in range(250, 130, -10)], [True, False]),  # and not at the one behind
    ],
)
def test_only_a_seats_own_pupil_stands_at_it(path, held):
    seats = SeatMap().with_seats(np.array([[100.0, 300, 40], [100, 190, 38]]))
    tracks, _ = track(Tracks(), seats, people_at(seats.heads, [set(), set()]), 0)
    for step, head in enumerate(path, 1):
        tracks, rows = track(tracks, seats, people_at(np.array([head], float), [{"standing"}]), step / 5)
    assert (rows == 0).tolist() == held


def test_a_pupil_who_stands_and_covers_the_one_behind_keeps_their_own_seat():
    seats = SeatMap().with_seats(np.array([[100.0, 300, 40], [100, 245, 38]]))
    tracks, _ = track(Tracks(), seats, people_at(seats.heads, [set(), set()]), 0)
    risen, after_image = (100.0, 240, 39), seats.heads[0]
    tracks, _ = track(tracks, seats, people_at(np.array([risen, after_image]), [{"standing"}, set()]), 0.3)
    _, rows = track(tracks, seats, people_at(np.array([risen]), [{"standing"}]), 0.6)
    assert rows.tolist() == [0, -1]


def test_a_sitter_who_seems_to_stand_is_not_given_the_seat_of_someone_long_hidden():
    seats = SeatMap().with_seats(np.array([[100.0, 300, 40], [100, 245, 36]]))
    tracks, _ = track(Tracks(), seats, people_at(seats.heads, [set(), set()]), 0)
    behind = people_at(np.array([[100.0, 255, 40]]), [set()])
    for time_s in range(1, 9):
        behind.classes[:, 4] = 0.6 * (time_s > 4)
        tracks, rows = track(tracks, seats, behind, time_s)
        assert rows.tolist() == [-1, 0]


@pytest.mark.parametrize("walks_on", [True, False])
def test_whoever_walks_on_as_the_pupil_shows_again_did_not_stand_at_their_seat(walks_on):
    pupil = people_at(np.array([[100.0, 300, 40]]), [set()])
    on_foot = [people_at(np.array([[60.0 + 30 * step, 240, 42]]), [{"standing"}]) for step in range(7)]
    samples = [pupil, *on_foot[:3], *(pupil + each if walks_on else pupil for each in on_foot[3:])]
    view = View(SeatMap(pupil.heads, np.array([600.0]), SIZE_WH))
    _, readings = read_view(view, samples, np.arange(8) / 3, np.full(8, 1 / 3))
    assert readings.seated.all()
    assert (readings.chances[:, 0, 4] > 0.5).sum() == (0 if walks_on else 3)


@pytest.mark.parametrize(
    ("height_m", "away_m", "stays_s", "seats"),
    [(1.7, 1.15, 25, 20), (1.7, 1.15, 55, 21), (1.11, 1.7, 25, 21)],
)
def test_a_large_head_at_the_foot_of_the_picture_must_stay_longer_to_make_a_seat(
    height_m, away_m, stays_s, seats
):
    head = heads_of(classroom().pupils_camera(SIZE_WH), (0, away_m, height_m))
    assert SIZE_WH[1] - 2 * head[0, 2] < head[0, 1] < SIZE_WH[1]
    samples = [sample.sights["front"].people for sample in Scene().samples(60, 1)]
    samples[:stays_s] = [people + people_at(head, [set()]) for people in samples[:stays_s]]
    view, _ = read_view(View(SeatMap(size_wh=SIZE_WH)), samples, np.arange(60.0), np.ones(60))
    assert len(view.seats) == seats


def test_a_sitter_who_may_be_standing_is_not_moved_to_a_hidden_pupils_seat():
    seats = SeatMap().with_seats(np.array([[100.0, 300, 40], [100, 245, 39]]))
    tracks, _ = track(Tracks(), seats, people_at(seats.heads, [set(), set()]), 0)
    behind = people_at(np.array([[100.0, 255, 39]]), [set()])
    behind.classes[:, 4] = 0.4
    for time_s in range(1, 6):
        tracks, rows = track(tracks, seats, behind, time_s)
        assert rows.tolist() == [-1, 0]


def test_two_views_of_one_class_count_it_once_and_cover_for_each_other():
    room = classroom()
    cameras = {"left": room.pupils_camera(SIZE_WH, -1.5), "right": room.pupils_camera(SIZE_WH, 1.5)}
    _, messages = replay(Scene(room, cameras=cameras, works=lambda name, t: name == "right" or t < 80), 180)
    assert [(m["people"], m["coverage"]) for m in messages if m["type"] == "window"] == [(20, 1)] * 3


def restless(seat, time_s):
    """Each pupil does things of their own, a few seconds at a time."""
    rng = np.random.default_rng([int(time_s // 4), *seat.encode()])
    return {str(rng.choice(["look_up", "look_down", "turn", "hand_raised"], p=[0.5, 0.3, 0.15, 0.05]))}


def overlapping(room):
    """Two cameras that each miss the far side of the front rows."""
    return {name: aim((x, 0, 2.9), (x, 4.5, 1), 66, SIZE_WH) for name, x in (("left", -1.6), ("right", 1.6))}


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_views_register_themselves_and_count_everyone_once(seed):
    room = classroom(5, 8, seed)
    cameras = overlapping(room)
    assert len(replay(Scene(room, restless, cameras={"left": cameras["left"]}), 60)[0].seats) < 38
    lesson, messages = replay(Scene(room, restless, cameras=cameras), 120)
    assert [seat.label for seat in lesson.seats] == list(room.seats())
    assert counts(lesson, "hand_raised") == counts(replay(Scene(room, restless), 120)[0], "hand_raised")
    assert [(message["people"], message["partial"]) for message in messages[:2]] == [(40, False)] * 2


def test_when_one_of_two_views_dies_the_window_says_that_it_is_partial():
    room = classroom(5, 8)
    scene = Scene(room, restless, cameras=overlapping(room), works=lambda name, t: name == "right" or t < 60)
    _, (whole, partial, _) = replay(scene, 120)
    assert (whole["partial"], partial["partial"], partial["state"], partial["coverage"]) == (
        False,
        True,
        "observed",
        1,
    )
    assert 25 < partial["people"] < whole["people"]


def test_views_of_different_pupils_are_never_registered():
    def does(seat, time_s):
        return restless(seat, time_s) if seat[3] in "123678" else None

    room = classroom(5, 8)
    cameras = {
        name: aim((x, 0, 2.9), (x, 4.5, 1), 50, SIZE_WH) for name, x in (("left", -2.6), ("right", 2.6))
    }
    assert [message["people"] for message in replay(Scene(room, does, cameras=cameras), 180)[1]] == [15] * 4


def chair_backs(room, camera, *seats):
    points_m = [(room.seats()[seat][0], room.seats()[seat][1] + 0.2, 0.82) for seat in seats]
    return (heads_of(camera, points_m)[:, :2] / SIZE_WH).tolist()


def grid_of(room, camera):
    return {"corners": chair_backs(room, camera, "R1C1", "R1C5", "R4C5", "R4C1"), "rows": 4, "columns": 5}


@pytest.mark.parametrize("way", ["corners", "listed"])
def test_a_given_map_names_seats_even_when_the_front_row_and_a_column_are_empty(way):
    room = classroom()
    camera, taken = room.pupils_camera(SIZE_WH, 1), [seat for seat in room.seats() if "1" not in seat]
    listed = {"listed": dict(zip(room.seats(), chair_backs(room, camera, *room.seats()), strict=True))}
    scene = Scene(room, lambda seat, t: set() if seat in taken else None, cameras={"front": camera})
    lesson, _ = replay(scene, 60, seats={"front": grid_of(room, camera) if way == "corners" else listed})
    assert [seat.label for seat in lesson.seats] == taken


def test_given_corners_register_two_views_of_a_class_that_does_nothing():
    room = classroom()
    cameras = {"left": room.pupils_camera(SIZE_WH, -1), "right": room.pupils_camera(SIZE_WH, 1)}
    scene = Scene(room, cameras=cameras)

    def samples(seconds, rate, whole=scene.samples):
        for sample in whole(seconds, rate):  # each view misses one pupil
            yield replace(
                sample,
                sights={
                    name: replace(sight, people=sight.people[np.arange(20) != len(name)])
                    for name, sight in sample.sights.items()
                },
            )

    scene.samples = samples
    assert replay(scene, 60)[1][0]["people"] == 19
    assert (
        replay(scene, 60, seats={name: grid_of(room, camera) for name, camera in cameras.items()})[1][0][
            "people"
        ]
        == 20
    )


@pytest.mark.parametrize(
    ("head", "jitter"),
    [((150, 420, 45), 0.003), ((1500, 120, 110), 0.1), ((960, 760, 42), 0.1)],
    ids=["poster", "screen", "fist"],
)
def test_a_face_on_the_wall_is_not_the_tenth_pupil(head, jitter):
    scene, rng = (
        Scene(does=lambda seat, t: set() if seat[1] < "4" and seat[3] < "4" else None),
        np.random.default_rng(0),
    )

    def samples(seconds, rate, whole=scene.samples):
        for sample in whole(seconds, rate):
            face = people_at(np.array([head]) + rng.normal(0, jitter * head[2], 3), [set()])
            yield replace(sample, sights={"front": Sight(sample.sights["front"].people + face, SIZE_WH)})

    scene.samples = samples
    lesson, (window, _) = replay(scene, 60)
    assert (len(lesson.seats), window["state"]) == (9, "suppressed")


def test_a_head_high_over_its_seat_stands_though_the_network_doubts_it():
    scene = Scene(does=lambda seat, t: {"standing"} if seat == "R2C2" and 30 < t < 36 else set())
    samples = list(scene.samples(60))
    for sample in samples:
        sample.sights["front"].people.classes[:, 4] = 0.2
    doubted = SimpleNamespace(cameras=None, teaching=None, samples=lambda *_: samples)
    assert counts(replay(doubted, 60)[0], "standing") == {"R2C2": 1}
