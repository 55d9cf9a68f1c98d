"""Experts' comparisons and people's ratings, as they are typed and saved."""

import pytest

from edge.config.load import load_config
from edge.config.ratings import grades_given, read_ratings
from edge.errors import InputError
from tests.builders import Scene, replay

ROOM = "site: a\nroom: b\ncameras: [{name: front, source: a.mp4}]\nscores: [teaching_quality]\n"
QUALITY = """teaching_quality:
  measured: [head_up, hands]
  rated: [Clarity]
  ratings: ratings.csv
  experts:
    first:
      head_up: {hands: 3, clarity: 5}
      clarity: {hands: 1/3}
"""
RATINGS = "rater,teacher,lesson,clarity\npeer,,,good\nexpert,,1,poor\npeer,t2,,excellent\npeer,,2,fair\n"


def loaded(folder, text=QUALITY, ratings=RATINGS):
    (folder / "room.yaml").write_text(ROOM + text)
    (folder / "ratings.csv").write_bytes(ratings if isinstance(ratings, bytes) else ratings.encode())
    return load_config(folder / "room.yaml").teaching_quality


def score(quality):
    return replay(Scene(), 60, scores=["teaching_quality"], teaching_quality=quality)[0].scores[
        "teaching_quality"
    ]


def test_measurements_ratings_and_weights_make_one_score(tmp_path):
    found = score(loaded(tmp_path))
    assert list(found.membership.values()) == pytest.approx(
        [0.637, 0.105 / 2, 0, 0.258 + 0.105 / 2], abs=1e-3
    )
    assert (found.value, found.grade) == (pytest.approx(80.2, abs=0.1), "excellent")


def test_missing_or_broken_ratings_give_a_reason_and_no_number(tmp_path):
    assert "nobody has rated clarity" in score(loaded(tmp_path, ratings="teacher,clarity\nt2,good\n")).reason
    assert "ratings.csv:2" in score(loaded(tmp_path, ratings="teacher,clarity\n,7\n")).reason


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + RATINGS.replace("\n", "\r\n"),
        RATINGS.replace(",", ";") + ";;;\n;;;\n",
        "Ratings, spring term\n\n" + RATINGS.replace(",", ";"),
        RATINGS.replace(",", "\t").upper(),
        RATINGS.replace(",", ";")
        .replace("\n", ";a, b, c, d, e, f\n")
        .replace("a, b, c, d, e, f", "notes", 1),
        "\n" + RATINGS.replace(",", " , ").replace("good", '"Good\u00a0"').replace("\n", "\r"),
    ],
)
def test_a_spreadsheets_csv_reads_as_a_clean_one(tmp_path, saved):
    ratings = read_ratings(loaded(tmp_path, ratings=saved))
    assert ratings == read_ratings(loaded(tmp_path))
    assert grades_given(ratings, "T2", 2) == {"clarity": ["excellent", "fair"]}


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "column named teacher"),
        ("teacher,clarity,Clarity\n", "exactly one column named clarity"),
        ("teacher,clarity\nt1,good\nt1,4\n", ":3: clarity must be one of excellent"),
        ("teacher,clarity\nDoe, J,good\n", ":2: has more cells"),
        ("teacher,lesson,clarity\nt1,Monday,good\n", ":2: lesson must be a number"),
        ("teacher,clarity\nRené,good\n".encode("cp1252"), "save it as CSV UTF-8"),
    ],
)
def test_bad_ratings_name_the_line_and_the_cause(tmp_path, saved, message):
    with pytest.raises(InputError, match=f"ratings.csv.*{message}"):
        read_ratings(loaded(tmp_path, ratings=saved))


CONTRADICTING = """teaching_quality:
  experts:
    second:
      head_up: {hands: 2, participation: 4, ch: 1/8}
      hands: {participation: 2, ch: 4}
      participation: {ch: 2}
"""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONTRADICTING, "experts.second: .*contradict.*head_up against ch"),
        (QUALITY.replace("      clarity: {hands: 1/3}\n", ""), "hands is not compared with clarity"),
        (QUALITY.replace("{hands: 1/3}", "{hands: 1/3, head_up: 5}"), "compared twice"),
        (QUALITY.replace("1/3", "1/0"), r"yaml:12: .*from 1/9 to 9"),
        (QUALITY.replace("hands: 3", "hand: 3"), "hand is not one of the indicators"),
        ("publish: {scores: [teaching_quality]}", "needs teaching: true"),
        ("publish: {scores: [engagement]}", "engagement is not computed"),
        ("publish: {scores: [seat_grades]}", "must be 'engagement'"),
    ],
)
def test_a_bad_section_names_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, text)
