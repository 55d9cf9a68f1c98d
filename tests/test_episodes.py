from types import SimpleNamespace

import pytest

from tests.builders import Scene, counts, replay


def one_pupil(*spans):
    """R2C2 does each (start_s, end_s, behaviours); all others sit still."""

    def does(seat, time_s):
        return next((names for start, end, names in spans if seat == "R2C2" and start <= time_s < end), set())

    return Scene(does=does)


HAND = {"hand_raised"}


@pytest.mark.parametrize("rate", [2, 5, 10])
@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        pytest.param([(5, 50, HAND)], 1, id="held"),
        pytest.param([(25, 40, HAND)], 1, id="across a window's border"),
        pytest.param([(5, 5.4, HAND)], 0, id="a flicker"),
        pytest.param([(5, 10, HAND), (10.5, 15, HAND)], 1, id="a short dip"),
        pytest.param([(5, 10, HAND), (10, 16, None), (16, 20, HAND)], 1, id="hidden for a while"),
        pytest.param(
            [(5, 10, HAND), (10, 16, {"unreadable"}), (16, 20, HAND)], 1, id="unreadable for a while"
        ),
        pytest.param([(15, 20, HAND), (20, 40, None), (40, 45, HAND)], 2, id="hidden for long"),
        pytest.param([(5, 10, HAND), (12, 15, HAND)], 2, id="twice"),
    ],
)
def test_one_act_is_one_episode_at_any_rate(spans, expected, rate):
    lesson, _ = replay(one_pupil(*spans), 60, rate, window_seconds=30)
    assert lesson.total("hand_raised") == expected


@pytest.mark.parametrize("rate", [0.2, 2, 5])
def test_recounting_counts_a_held_act_every_four_seconds(rate):
    lesson, _ = replay(one_pupil((10, 40, HAND)), 60, rate, counting={"recount_after_s": 4})
    assert counts(lesson, "hand_raised") == {"R2C2": 8}


@pytest.mark.parametrize(("chance", "held_s", "expected"), [(0.95, 1, 1), (0.6, 1, 0), (0.6, 3, 1)])
def test_a_doubtful_hand_must_stay_up_longer(chance, held_s, expected):
    samples = list(one_pupil((20, 20 + held_s, HAND)).samples(60, 5))
    for sample in samples:
        sample.sights["front"].people.classes[:, 3] *= chance
    doubted = SimpleNamespace(cameras=None, teaching=None, samples=lambda *_: samples)
    assert replay(doubted, 60)[0].total("hand_raised") == expected


def test_durations_are_kept():
    lesson, _ = replay(one_pupil((10, 30, {"look_down"})), 60, 5)
    seat = next(seat for seat in lesson.seats if seat.label == "R2C2")
    assert seat.counts == {"look_up": 2, "look_down": 1, "turn": 0, "hand_raised": 0, "standing": 0}
    assert seat.seconds["look_down"] == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize("start_s", [30, 58.5])
def test_a_class_rising_together_is_not_standing(start_s):
    def does(seat, time_s):
        return {"standing"} if start_s + int(seat[1]) / 2 < time_s < start_s + 10 + int(seat[3]) else set()

    assert replay(Scene(does=does), 120)[0].total("standing") == 0


def test_a_pupil_who_is_never_readable_has_no_counts_rather_than_zeros():
    lesson, _ = replay(one_pupil((0, 60, {"unreadable"})), 60)
    seat = next(seat for seat in lesson.seats if seat.label == "R2C2")
    assert set(seat.counts.values()) == {None}
