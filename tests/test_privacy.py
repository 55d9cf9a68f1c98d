"""Written as a subscriber who knows the seating plan."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.builders import SIZE_WH, Scene, classroom, first_seats, replay

ROOM = classroom()
FIGURES = ("people", "read_share", "shares", "episodes", "participation")


def present(count_at, doing=frozenset()):
    return lambda seat, time_s: doing if seat in first_seats(ROOM, count_at(time_s)) else None


def six_for_six(seat, time_s):
    early = seat in first_seats(ROOM, 6)
    return set() if seat in first_seats(ROOM, 12) and early == (time_s % 60 < 30) else None


@pytest.mark.parametrize(
    "scene",
    [
        pytest.param(Scene(does=present(lambda t: 9), teacher=lambda t: (0.5, 2.4)), id="nine and a teacher"),
        pytest.param(Scene(does=present(lambda t: 10 if t < 1 else 1)), id="ten for a second, then one"),
        pytest.param(Scene(does=present(lambda t: 20 if t % 60 < 29 else 3)), id="a class for 29 s"),
        pytest.param(Scene(does=six_for_six), id="six leave as six arrive"),
        pytest.param(Scene(does=present(lambda t: 0)), id="nobody"),
        pytest.param(
            Scene(does=lambda seat, t: set() if seat < "R2" else {"unreadable"}), id="five readable"
        ),
        pytest.param(
            Scene(
                does=present(lambda t: 5),
                cameras={side: ROOM.pupils_camera(SIZE_WH, x) for side, x in (("a", -1), ("b", 1))},
            ),
            id="five seen twice",
        ),
    ],
)
def test_a_small_group_gives_no_figure_on_any_topic(scene):
    _, messages = replay(scene, 120)
    assert [message.get("state") for message in messages] == ["suppressed", "suppressed", None]
    assert {message.get(figure) for message in messages for figure in FIGURES} == {None}


def test_ten_pupils_pass_and_unanimity_is_blurred():
    _, (window, lesson) = replay(Scene(does=present(lambda t: 10, {"look_down", "hand_raised"})), 60)
    assert (window["state"], window["people"], window["read_share"]) == ("observed", 10, 1)
    assert window["shares"] == lesson["shares"] == {"look_up": 0.05, "look_down": 0.95, "turn": 0.05}
    assert window["episodes"] == lesson["episodes"] == {"hand_raised": 10, "standing": 0}
    assert lesson["participation"] == 0.95


@pytest.mark.parametrize(("seen_s", "state"), [(0, "unobserved"), (29, "unobserved"), (31, "observed")])
def test_a_missing_picture_is_not_an_empty_room(seen_s, state):
    _, (window, _) = replay(Scene(works=lambda camera, t: t < seen_s), 60)
    assert (window["state"], window["coverage"]) == (state, round(seen_s / 60, 2))
    assert window["people"] == (20 if state == "observed" else None)


@given(
    sizes=st.lists(st.sampled_from([0, 1, 4, 9, 10, 14, 20]), min_size=6, max_size=6),
    seed=st.integers(0, 999),
)
def test_what_a_small_group_does_changes_no_message(sizes, seed):
    """The strongest form of "not recoverable": two lessons that differ only there send the same bytes."""

    def messages(secret):
        def does(seat, time_s):
            spell = int(time_s // 20)
            if seat not in first_seats(ROOM, sizes[spell]):
                return None
            if sizes[spell] < 10:
                return secret if 2 < time_s % 20 < 14 else set()
            rng = np.random.default_rng([seed, int(time_s // 5), int(seat[1]), int(seat[3])])
            return {str(rng.choice(["look_up", "look_down", "turn", "hand_raised"]))}

        sent = replay(Scene(does=does), 120, rate=1)[1]
        return [
            {key: value for key, value in message.items() if key not in ("id", "start")} for message in sent
        ]

    sent = messages(set())
    assert sent == messages({"hand_raised", "turn"})
    assert not re.search(r"R\d+C\d+|seat", json.dumps(sent))
    for message in sent:
        assert message["people"] is None or message["people"] >= 10
        assert all(round(share * 100) in range(5, 96, 5) for share in (message["shares"] or {}).values())
