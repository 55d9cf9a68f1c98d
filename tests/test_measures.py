"""The measures, from scripted detections through the whole pipeline."""

import json

import pytest

from edge.behaviour.actions import ACTIONS
from edge.behaviour.teaching import TEACHER_ACTIONS
from tests.builders import Scene, classroom, first_seats, replay

ROOM = classroom()
SCORES = ["engagement", "expression", "concentration", "seat_grades", "teaching_quality"]


def some(count, doing, others=frozenset(), after_s=0):
    return lambda seat, time_s: doing if seat in first_seats(ROOM, count) and time_s >= after_s else others


@pytest.mark.parametrize(
    ("count", "doing", "activity", "code"),
    [
        (6, {"hand_raised", "look_down"}, "raising_hand", "S"),
        (5, {"hand_raised"}, "raising_hand", "T"),
        (1, {"standing", "phone"}, "speaking", "S"),
        (8, {"look_down", "phone"}, "inattentive", "T"),
        (8, {"look_down", "lying"}, "inattentive", "T"),
        (6, {"turn"}, "discussing", "S"),
        (4, {"turn"}, "inattentive", "T"),
        (6, {"look_down", "writing"}, "writing", "S"),
        (6, {"look_down"}, "reading", "S"),
    ],
)
def test_activities_and_whose_turn_it_is(count, doing, activity, code):
    lesson, _ = replay(Scene(does=some(count, doing, after_s=30)), 120)
    assert lesson.activities[activity] == pytest.approx(count / 20 * 0.75, rel=0.07)
    assert lesson.st.codes == "T" + code * 3
    assert not lesson.st.teacher_in_view


def test_a_glance_aside_is_still_listening():
    lesson, _ = replay(Scene(does=lambda seat, t: {"turn"} if seat == "R1C1" and t % 10 < 5 else set()), 60)
    assert lesson.activities["listening"] == 1


@pytest.mark.parametrize("action", TEACHER_ACTIONS[:-1])
def test_the_teachers_action_and_whether_heads_down_are_taking_notes(action):
    lesson, _ = replay(Scene(does=some(20, {"look_down"}), teaching=lambda t: action), 60)
    assert lesson.teacher.actions[action] == 1
    assert lesson.st.codes == ("TT" if action in ("explaining", "writing_on_board") else "SS")
    assert lesson.st.teacher_in_view


def test_a_pupils_view_alone_finds_the_teacher_among_the_desks():
    def walk(time_s):
        return (-1.5, 5.2 + time_s / 25) if time_s < 30 else (time_s / 30 - 1.5, 2.0) if time_s < 45 else None

    lesson, _ = replay(Scene(teacher=walk), 60)
    assert (lesson.teacher.among_pupils_s, lesson.teacher.front_s) == (
        pytest.approx(30, abs=2),
        pytest.approx(15, abs=2),
    )
    assert max(lesson.teacher.zones, key=lesson.teacher.zones.get) == "back rows, left"
    assert len(lesson.seats) == 20


def test_a_coat_on_a_hook_is_not_the_teacher():
    assert replay(Scene(teacher=lambda t: (2.5, 5)), 60)[0].teacher.reason == "the teacher was not seen"


@pytest.mark.parametrize("window_seconds", [30, 45, 200])
def test_intervals_ignore_windows_and_no_change_is_counted_across_a_gap(window_seconds):
    scene = Scene(does=some(20, {"look_down"}, after_s=100), works=lambda camera, t: not 60 <= t < 480)
    st = replay(scene, 540, rate=1, window_seconds=window_seconds)[0].st
    assert (st.codes.rstrip("-"), st.rt, st.ch) == ("TT" + "-" * 14 + "SS", 0.5, 0)


def test_with_no_pupils_nothing_is_a_number():
    lesson, (_, message) = replay(
        Scene(does=lambda seat, t: None), 60, scores=SCORES, publish={"scores": SCORES[:3], "teaching": True}
    )
    stored = json.loads(lesson.model_dump_json())
    figures = [stored[name] for name in ("st", "teacher", "activities", "head_up_rate", "participation")]
    for figure in [*figures, *stored["scores"].values(), *stored["actions"]["pupils"].values()]:
        assert (figure["value"], bool(figure["reason"])) == (None, True)
    assert not {"scores", "teaching"} & message.keys()


def test_actions_without_support_are_not_available():
    doing = {
        "R1C1": {"turn"},
        "R1C2": {"turn"},
        "R4C5": {"turn"},
        "R2C2": {"look_down", "lying"},
        "R3C3": {"eating"},
    }
    actions = replay(Scene(does=lambda seat, t: doing.get(seat, set()), teaching=lambda t: "explaining"), 60)[
        0
    ].actions
    values = {name: share.value for role in ACTIONS for name, share in actions[role].items()}
    assert len(values) == 20
    assert {name: value for name, value in values.items() if value} == pytest.approx(
        {"talking": 0.1, "sleeping": 0.05, "eating": 0.05, "explaining": 1}
    )
    unsupported = {
        "arguing",
        "gossip",
        "sitting_on_desk",
        "hitting",
        "slapping",
        "holding_book",
        "holding_stick",
    }
    assert {name for name, value in values.items() if value is None} == unsupported


def test_movement_is_not_judged_from_slow_samples():
    assert replay(Scene(), 60, rate=0.2)[0].actions["pupils"]["clapping"].reason == "not available"


def busy(seat, time_s):
    face = {"happiness" if time_s < 60 else "sadness"}
    return face | (
        {"hand_raised"} if seat == "R2C2" and time_s % 10 < 5 else {"look_down"} if seat < "R2" else set()
    )


def test_scores_are_off_until_listed_and_stay_on_the_box_until_published():
    lesson, quiet = replay(Scene(does=busy, teaching=lambda t: "explaining"), 120)
    assert (lesson.scores, lesson.engaged_s) == ({}, {})
    assert not any(count for counts in lesson.recounts.values() for count in counts.values())
    lesson, messages = replay(Scene(does=busy, teaching=lambda t: "explaining"), 120, scores=SCORES)
    assert [message.keys() for message in messages] == [message.keys() for message in quiet]
    assert not {"scores", "teaching"} & messages[-1].keys()

    engagement, grades = lesson.scores["engagement"], lesson.scores["seat_grades"].value
    assert (engagement.seats["R1C1"], engagement.seats["R3C3"]) == (pytest.approx(0.86), pytest.approx(0.3))
    assert engagement.value == pytest.approx((5 * 0.86 + 14 * 0.3 + 0.65) / 20, abs=0.005)
    assert lesson.scores["expression"].shares["happiness"] == 0.5
    assert lesson.scores["concentration"].value == pytest.approx(0.75 / 2)
    assert [grades[seat].grade for seat in ("R1C1", "R3C3", "R2C2")] == ["D", "B", "A+"]
    assert [seat.label for seat in lesson.seats if seat.active] == ["R2C2"]
    assert lesson.scores["teaching_quality"].weights.startswith("equal")


def test_what_is_published_is_rounded_and_only_what_was_listed():
    publish = {"teaching": True, "scores": ["engagement", "teaching_quality"]}
    _, (*_, message) = replay(
        Scene(does=busy, teaching=lambda t: "explaining"), 120, scores=SCORES, publish=publish
    )
    assert message["teaching"] == {
        "rt": 1,
        "ch": 0,
        "lesson_type": "lecture",
        "teacher_in_view": True,
        "teacher_front_share": 1,
    }
    assert message["scores"] == {
        "engagement": 0.45,
        "expression": None,
        "concentration": None,
        "teaching_quality": 72,
    }


def test_a_few_readable_faces_are_a_small_group():
    settings = {"scores": SCORES, "publish": {"scores": ["expression", "concentration"]}}
    lesson, (_, message) = replay(Scene(does=some(9, {"sadness"})), 60, **settings)
    assert lesson.scores["expression"].value == -1
    assert set(message["scores"].values()) == {None}
    assert replay(Scene(does=some(10, {"sadness"})), 60, **settings)[1][-1]["scores"]["expression"] == -0.95


def test_a_suppressed_window_is_in_no_published_measure():
    def sent(secret):
        scene = Scene(does=lambda seat, t: set() if t < 60 else secret if seat < "R2" else None)
        message = replay(scene, 120, scores=SCORES, publish={"teaching": True, "scores": ["engagement"]})[1][
            -1
        ]
        return message["teaching"], message["scores"]

    assert sent(set()) == sent({"look_down", "hand_raised"})


def test_hands_that_rest_between_gestures_are_still_explaining():
    scene = Scene(teaching=lambda t: "explaining" if t < 30 and t % 3 < 1 else "silent")
    assert replay(scene, 60)[0].teacher.actions["explaining"] == pytest.approx(0.5, abs=0.05)


def test_a_glimpse_of_a_teacher_or_a_face_describes_no_lesson():
    scene = Scene(
        does=lambda seat, t: {"anger"} if t < 5 else set(), teacher=lambda t: (0, 2) if t < 5 else None
    )
    lesson = replay(scene, 60, scores=["expression", "concentration"])[0]
    assert lesson.teacher.reason == "the teacher was hardly seen"
    assert [score.value for score in lesson.scores.values()] == [None, None]
