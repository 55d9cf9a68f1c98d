import re
from datetime import datetime, timezone
from pathlib import Path

import pytest

from edge.config.load import load_config
from edge.errors import InputError

SITE = """site: north
timetable:
  zone: Europe/Berlin
  closed:
    - {from: 2027-02-15, to: 2027-02-19}
    - {from: 2027-01-06 8:40, to: 2027-01-06 9:00}
"""
ROOM = """include: site.yaml
room: 0101
cameras: [{name: a, source: 'csi://0'}]
timetable:
  lessons:
    - {days: [Monday, wed], start: 8:30, end: 9:15, teacher: no}
"""


@pytest.fixture
def load(tmp_path):
    def load(site=SITE, room=ROOM):
        (tmp_path / "site.yaml").write_text(site)
        (tmp_path / "room.yaml").write_text(room)
        return load_config(tmp_path / "room.yaml")

    return load


@pytest.mark.parametrize(
    ("now", "start", "end"),
    [
        pytest.param("01-04 07:00", "01-04 07:30", "01-04 08:15", id="before a lesson"),
        pytest.param("01-04 08:14", "01-04 07:30", "01-04 08:15", id="in it"),
        pytest.param("01-04 08:15", "01-06 07:30", "01-06 07:40", id="up to an exam"),
        pytest.param("01-06 07:45", "01-06 08:00", "01-06 08:15", id="after the exam"),
        pytest.param("02-12 12:00", "02-22 07:30", "02-22 08:15", id="over a holiday"),
        pytest.param("03-27 12:00", "03-29 06:30", "03-29 07:15", id="into summer time"),
        pytest.param("10-30 12:00", "11-01 07:30", "11-01 08:15", id="out of it"),
    ],
)
def test_the_lesson_now_or_next_in_utc(load, now, start, end):
    now_s, start_s, end_s = (
        datetime.fromisoformat(f"2027-{text}").replace(tzinfo=timezone.utc).timestamp()
        for text in (now, start, end)
    )
    slot = load().timetable.slot(now_s)
    assert (slot.start_s, slot.end_s, slot.tags.teacher) == (start_s, end_s, "no")


@pytest.mark.parametrize(
    ("site", "room", "message"),
    [
        (
            SITE.replace("Europe/Berlin", "berlin"),
            ROOM,
            "site.yaml:3: timetable.zone: is not a time zone; write it like Europe/Berlin",
        ),
        (
            SITE.replace("2027-02-15", "15/02/2027"),
            ROOM,
            "site.yaml:5: timetable.closed[0].from: must be a date such as",
        ),
        (SITE, ROOM.replace("9:15", "1:15"), "room.yaml:6: timetable.lessons[0]: end must come after start"),
        (
            SITE,
            ROOM.replace("8:30", "8:30am"),
            "room.yaml:6: timetable.lessons[0].start: must be a time on the 24-hour clock",
        ),
        (SITE, ROOM + "    - {days: mon, start: 9:00, end: 9:45}\n", "08:30 and 09:00 on mon overlap"),
        (SITE, ROOM.replace("site.yaml", "sight.yaml"), "sight.yaml: No such file"),
        (
            SITE + "include: room.yaml\n",
            ROOM,
            "site.yaml:7: include: an included file cannot include another",
        ),
    ],
)
def test_a_mistake_is_named_in_the_file_that_has_it(load, site, room, message):
    with pytest.raises(InputError) as caught:
        load(site, room)
    assert message in str(caught.value)


def test_the_installed_config_is_valid_with_and_without_its_examples(load):
    site, room = (
        (Path(__file__).parents[1] / "systemd" / name).read_text() for name in ("site.yaml", "room.yaml")
    )
    assert load(site, room).mqtt is None
    config = load(*(re.sub(r"(?m)^#(?=\w|  )", "", text) for text in (site, room)))
    assert (config.mqtt.username, config.mqtt.uses_tls, config.timetable.lessons[0].group) == (
        "my-school/my-room",
        True,
        "7b",
    )
