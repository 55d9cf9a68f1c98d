import csv
import json

from edge.report.files import as_csv, write_lesson
from tests.builders import Scene, replay


def written(folder, scene, seats_on_page=False, **settings):
    write_lesson(replay(scene, 120, **settings)[0], folder, seats_on_page=seats_on_page)
    with (folder / "windows.csv").open(encoding="utf-8-sig") as file:
        return (
            (folder / "report.html").read_text("utf-8"),
            json.loads((folder / "lesson.json").read_bytes()),
            list(csv.DictReader(file)),
        )


def test_names_stay_text_and_seats_stay_off_the_page(tmp_path):
    page, lesson, _ = written(tmp_path, Scene(), room='<script>"三年级"')
    assert "<script>" not in page
    assert "&lt;script&gt;&#34;三年级&#34;" in page
    assert "R1C1" not in page
    assert lesson["room"] == '<script>"三年级"'
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    assert "R1C1" in written(tmp_path, Scene(), seats_on_page=True)[0]


def test_a_gap_is_empty_and_never_zero(tmp_path):
    page, lesson, (seen, gap) = written(
        tmp_path, Scene(works=lambda camera, t: t < 60), scores=["engagement"]
    )
    assert (seen["people"], seen["hand_raised"], gap["people"], gap["hand_raised"]) == ("20", "0", "", "")
    assert "no usable picture" in page
    assert lesson["st"]["value"] is lesson["scores"]["engagement"]["value"] is None


def test_an_empty_room_says_so(tmp_path):
    page, lesson, _ = written(tmp_path, Scene(does=lambda seat, t: None), seats_on_page=True)
    assert "No seated pupil was seen." in page
    assert lesson["seats"] == []


def test_text_is_never_a_formula():
    assert as_csv(["a", "b"], [["=1+1", -2]]) == "\ufeffa,b\r\n'=1+1,-2\r\n"
