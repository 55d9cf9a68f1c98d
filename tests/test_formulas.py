"""The published formulas, against values worked out apart from this code."""

import numpy as np
import pytest

from edge.config.ahp import priorities
from edge.config.measures import SeatGradesConfig
from edge.lesson.grades import seat_grade
from edge.lesson.measured import Faces, Measured
from edge.lesson.quality import fuzzy, triangular
from edge.lesson.scores import concentration, concentration_level, engagement_band, mean_engagement
from edge.lesson.st import analyse_codes
from edge.report.charts import st_curve

WORKED = [[1, 3, 5], [1 / 3, 1, 3], [1 / 5, 1 / 3, 1]]


def graded(down, up, turn, stand, hand, kind=None):
    config = SeatGradesConfig()
    counts = {"look_down": down, "look_up": up, "turn": turn, "standing": stand, "hand_raised": hand}
    return seat_grade(counts, config.weights_for(kind)[1], config)


@pytest.mark.parametrize(
    ("counts", "grade"),
    [
        ((15, 62, 12, 3, 8), "A+"),
        ((32, 49, 8, 1, 3), "B"),
        ((19, 54, 7, 0, 0), "C"),
        ((18, 28, 27, 2, 6), "B+"),
    ],
)
def test_the_papers_four_pupils_get_its_grades_in_a_lesson_of_any_length(counts, grade):
    assert graded(*counts).grade == grade
    assert graded(*np.multiply(counts, 7)) == graded(*counts)


def test_looking_up_throughout_beats_a_mix_and_the_kind_of_lesson_matters():
    assert (graded(0, 100, 0, 0, 0).score, graded(25, 50, 25, 0, 0).score) == (74.1, 54.6)
    assert (graded(100, 0, 0, 0, 0).grade, graded(100, 0, 0, 0, 0, "Practical").grade) == ("D", "B")


@pytest.mark.parametrize(
    ("codes", "rt", "ch", "kind"),
    [
        ("TTSSTSTTTT", 0.7, 0.4, "lecture"),
        ("TSTSTSSSSS", 0.3, 0.5, "practice"),
        ("TTSSTTSSTT", 0.6, 0.4, "conversational"),
        ("TTTTTSSSSS", 0.5, 0.1, "mixed"),
        ("T", 1, 0, "lecture"),
        ("TT" + "-" * 80 + "SS", 0.5, 0, "mixed"),
    ],
)
def test_rt_ch_and_type(codes, rt, ch, kind):
    st = analyse_codes(codes, True)
    assert (st.rt, st.ch, st.type) == (pytest.approx(rt), pytest.approx(ch), kind)


@pytest.mark.parametrize("codes", ["", "---"])
def test_no_interval_is_no_value(codes):
    assert analyse_codes(codes, True).value is None


def test_the_curve_steps_right_for_t_and_up_for_s():
    assert st_curve("TT--ST") == ("M0 0h1h1v-1h1", [(2, 0)], 3)


def test_engagement_weights_and_bands():
    weights = {"raising_hand": 1, "writing": 0.9, "reading": 0.86, "speaking": 0.81, "discussing": 0.76}
    for name, weight in (weights | {"listening": 0.3, "inattentive": 0}).items():
        assert mean_engagement({name: 5}) == pytest.approx(weight)
    assert mean_engagement({}) is None
    bands = [engagement_band(value) for value in (0.71, 0.7, 0.4, 0.39, 0.3, 0.29)]
    assert bands == ["peak", "centre", "centre", "low peak", "low peak", "low"]


def ten_seconds(head_up, mood):
    faces = Faces(
        seconds=10,
        expressions_s={},
        lowest_mood=mood,
        highest_mood=mood,
        head_up_s=10 * head_up,
        head_up_mood_s=10 * head_up * mood,
    )
    return Measured(activities_s={}, interval_s=30, intervals={}, teacher_s={}, zones_s={}, faces=faces)


def test_concentration_scales_mood_over_the_whole_lesson():
    series = [ten_seconds(1, -2), ten_seconds(0.5, 6), ten_seconds(0.8, 2)]
    assert concentration(series).value == pytest.approx((1 * 0 + 0.5 * 1 + 0.8 * 0.5) / 3)
    assert concentration([ten_seconds(0.8, 3)] * 4).value == pytest.approx(0.4)
    levels = [concentration_level(value) for value in (0, 0.25, 0.6696, 1)]
    assert levels == ["very unfocused", "unfocused", "focused", "very focused"]


def test_ahp():
    found = priorities([WORKED])
    assert found.weights == pytest.approx([0.637, 0.258, 0.105], abs=5e-4)
    assert (found.largest_eigenvalue, found.consistency_ratio) == (
        pytest.approx(3.0385, abs=5e-5),
        pytest.approx(0.033, abs=5e-4),
    )
    assert priorities([WORKED, np.transpose(WORKED)]).weights == pytest.approx([1 / 3] * 3)
    assert priorities([[[1, 2], [1 / 2, 1]], [[1, 8], [1 / 8, 1]]]).weights == pytest.approx([0.8, 0.2])


def test_fuzzy_evaluation():
    rows = [(0.6, 0.3, 0.1), (0.2, 0.5, 0.3), (0.1, 0.3, 0.6)]
    assert fuzzy((0.5, 0.3, 0.2), rows, (90, 70, 50)) == (
        pytest.approx([0.38, 0.36, 0.26]),
        pytest.approx(72.4),
    )
    assert triangular(0.65, (0.8, 0.6, 0.4, 0.2)) == pytest.approx([0.25, 0.75, 0, 0])
    assert triangular(0, (0.8, 0.6, 0.4, 0.2)) == [0, 0, 0, 1]
