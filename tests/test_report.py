import csv
import json
from types import SimpleNamespace

import pytest

from edge.lesson.summary import SeatSummary
from edge.report.files import as_csv, write_lesson
from edge.report.grid import seat_grid
from edge.report.page import render_page
from edge.report.seating import Half, front_and_back
from edge.store.database import open_for_writing
from edge.store.status import read_glance
from edge.vision.names import BEHAVIOURS
from tests.builders import Scene, classroom, config, replay
from tests.school import School


def written(folder, scene, seats_on_page=False, **settings):
    lesson = replay(scene, 120, **settings)[0]
    write_lesson(lesson, folder, render_page(lesson, with_seats=seats_on_page))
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
    assert (lesson["st"]["codes"], lesson["scores"]["engagement"]["curve"]) == ("TT--", [0.3, None])


def test_an_empty_room_says_so(tmp_path):
    page, lesson, _ = written(tmp_path, Scene(does=lambda seat, t: None), seats_on_page=True)
    assert "No seated pupil was seen." in page
    assert lesson["seats"] == []


def test_text_is_never_a_formula():
    assert as_csv(["a", "b"], [["=1+1", -2]]) == "\ufeffa,b\r\n'=1+1,-2\r\n"


def test_front_against_back_only_for_halves_that_hide_a_pupil():
    def halves(rows, columns):
        scene = Scene(
            classroom(rows, columns), lambda seat, t: {"hand_raised"} if seat < "R1C4" and t > 30 else set()
        )
        return front_and_back(replay(scene, 60)[0].seats)

    assert halves(4, 5) == [Half("Front rows", 10, 3, 3), Half("Back rows", 10, 0, 0)]
    assert halves(2, 4) == []


def test_a_long_lessons_page_is_small():
    lesson, _ = replay(Scene(classroom(10, 12)), 30, rate=1, window_seconds=30, scores=["engagement"])
    engagement = lesson.scores["engagement"].model_copy(update={"curve": [0.3] * 360})
    st = lesson.st.model_copy(update={"codes": "ST" * 180})
    longer = {"windows": lesson.windows * 360, "st": st, "scores": {"engagement": engagement}}
    assert len(render_page(lesson.model_copy(update=longer), with_seats=True).encode()) < 300_000


def test_pages_come_with_a_lessons_end_and_go_with_its_data(tmp_path):
    settings = config(state_dir=tmp_path, cameras=[{"name": "front", "source": "csi://0"}], sample_rate=1)
    with open_for_writing(tmp_path) as db:
        box = School(db, settings, Scene(does=lambda seat, t: {"hand_raised"} if seat == "R2C2" else set()))
        box.events[100] = lambda: box.sent.append((read_glance(tmp_path), list(tmp_path.glob("pages/*"))))
        box.run(130)
        ((glance, early),) = [each for each in box.sent if isinstance(each, tuple)]
        assert (glance["R2C2"], glance["R4C5"], len(glance), early) == ("hand_raised", "look_up", 20, [])
        (page,) = tmp_path.glob("pages/*")
        assert "About 20 pupils" in page.read_text("utf-8")
        assert (page.stat().st_mode & 0o777, read_glance(tmp_path)) == (0o600, {})
        box.lead_s += 31 * 86_400
        box.run(0)
        assert not page.exists()


@pytest.mark.parametrize(("rows", "columns"), [(4, 5), (5, 9), (10, 12), (2, 20)])
def test_the_seat_grid_fits_80_columns(rows, columns):
    seats = [
        SeatSummary(
            label=f"R{row}C{column}",
            seated_s=1,
            read_s=1,
            counts=dict.fromkeys(BEHAVIOURS, 12),
            seconds={},
            active=True,
        )
        for row in range(1, rows + 1)
        for column in range(1, columns + 1)
    ]
    health = SimpleNamespace(
        site="[red]三" * 20,
        room="b",
        closed_for=None,
        sample_rate=5,
        runtime="cpu-int8",
        backlog=7,
        cameras=[],
    )
    lines = seat_grid(
        SimpleNamespace(running=True, health=health), {seat.label: "hand_raised" for seat in seats}, seats
    )
    text = "\n".join(line.plain for line in lines)
    assert max(line.cell_len for line in lines) <= 80
    assert (text.count("H 12"), "backlog 7" in text, text.startswith("[red]三")) == (len(seats), True, True)
