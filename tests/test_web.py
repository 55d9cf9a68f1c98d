"""The lesson page and the teachers' links, in a real browser against the real daemon."""

import json
import shutil
import ssl
import subprocess
from datetime import datetime, timezone
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from edge.config.load import load_config
from edge.config.timetable import Tags
from edge.errors import InputError
from edge.pipeline.identity import owner_of
from edge.pipeline.web import serving
from edge.report.page import render_page
from edge.store import pages
from edge.store.database import open_for_writing
from edge.store.status import read_status
from tests.builders import Scene, classroom, record_live, replay
from tests.conftest import COMMAND
from tests.servers import MjpegCamera, free_port, wait_until

SCORES = ["engagement", "expression", "concentration", "seat_grades", "teaching_quality"]
NAME = "<b>\"王老师'"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def tab(browser):
    tab, problems = browser.new_page(viewport={"width": 360, "height": 740}), []
    tab.on("console", lambda message: problems.append(message.text))
    tab.on("pageerror", problems.append)
    tab.on(
        "request",
        lambda request: urlsplit(request.url).hostname in (None, "127.0.0.1") or problems.append(request.url),
    )
    yield tab
    tab.close()
    assert problems == []


@pytest.fixture
def camera():
    with MjpegCamera(lambda: np.random.default_rng().integers(0, 255, (90, 160, 3), np.uint8)) as camera:
        yield camera


def lively(seat, time_s):
    return {"happiness", ("look_up", "look_down", "turn", "hand_raised")[int(time_s / 7 + int(seat[-1])) % 4]}


@pytest.mark.parametrize(
    "scene",
    [
        pytest.param(
            Scene(does=lively, teaching=lambda t: "silent", works=lambda camera, t: not 30 <= t < 60),
            id="gap",
        ),
        pytest.param(Scene(classroom(10, 12), lively), id="120 seats"),
        pytest.param(Scene(does=lambda seat, t: None), id="empty"),
        pytest.param(Scene(works=lambda camera, t: False), id="blind"),
    ],
)
def test_the_page_fits_a_phone_and_a_desktop(tab, tmp_path, scene):
    lesson, _ = replay(scene, 90, rate=1, room=NAME + "x" * 50, scores=SCORES, window_seconds=30)
    (tmp_path / "page.html").write_text(render_page(lesson, with_seats=True), "utf-8")
    tab.goto((tmp_path / "page.html").as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert NAME in tab.inner_text("h1")
    for width in (360, 1280):
        tab.set_viewport_size({"width": width, "height": 740})
        assert tab.evaluate("document.documentElement.scrollWidth") == width


def get(url, method="GET", context=None):
    parts = urlsplit(url)
    connection = HTTPSConnection(parts.netloc, context=context) if context else HTTPConnection(parts.netloc)
    connection.request(method, parts.path)
    with connection.getresponse() as response:
        return response.status, response.read()


def room_file(folder, source="csi://0", **web):
    # A zone in which it is about noon, so that the lesson cannot span midnight.
    zone = f"Etc/GMT{datetime.now(timezone.utc).hour - 12:+d}"
    days = "mon tue wed thu fri sat sun"
    lessons = [
        {"days": days, "start": "10:00", "end": "14:00", "teacher": NAME},
        {"days": days, "start": "15:00", "end": "16:00", "teacher": "t2"},
    ]
    settings = {
        "site": "north",
        "room": "b204",
        "state_dir": "state",
        "trust_clock": True,
        "sample_rate": 1,
        "cameras": [{"name": "front", "source": source}],
        "timetable": {"zone": zone, "lessons": lessons},
        "web": {"host": "127.0.0.1", "port": free_port()} | web,
    }
    (folder / "room.yaml").write_text(json.dumps(settings, ensure_ascii=False), "utf-8")
    return load_config(folder / "room.yaml")


def test_a_teacher_reads_only_their_lessons_and_pauses_the_cameras(tab, tmp_path, cli, camera):
    config = room_file(tmp_path, camera.url)
    with open_for_writing(config.state_dir, owner_of(config)) as db:
        for teacher in (NAME, "t2", NAME):
            record_live(db, config, Scene(does=lively), 60, Tags(teacher=teacher, group="7b"))
    own, other = (
        cli("link", "--config", "room.yaml", "--teacher", name).stdout.split()[0] for name in (NAME, "t2")
    )
    with subprocess.Popen(
        [*COMMAND, "run", "--config", tmp_path / "room.yaml"], stderr=subprocess.PIPE, text=True
    ) as daemon:
        try:
            wait_until(lambda: camera.viewers == 1 and read_status(config.state_dir), 30)
            assert "camera front: " in cli("watch", "--config", "room.yaml").stdout
            tab.goto(own)
            expect(tab.get_by_role("status")).to_have_text("The cameras are on.")
            assert NAME in tab.inner_text("body")
            assert [link.get_attribute("href") for link in tab.get_by_role("link").all()] == ["3", "1"]
            tab.get_by_role("link").first.click()
            assert "earlier lessons with the same teacher" in tab.inner_text("body")
            assert "R1" not in tab.content()
            assert "earlier lessons" not in get(other + "2")[1].decode()

            stranger = f"{config.web.base_url}/{'x' * 32}/"
            refused = [
                own + "2",
                other + "1",
                own + "99",
                stranger,
                stranger + "1",
                config.web.base_url + "/",
            ]
            assert (
                {get(url) for url in refused}
                == {get(stranger + "pause", "POST")}
                == {(404, b"404: Not Found")}
            )
            assert get(other + "pause", "POST")[0] == 303
            assert not (config.state_dir / "pause").exists()

            tab.goto(own)
            tab.get_by_role("button", name="Pause until this lesson ends").click()
            expect(tab.get_by_role("status")).to_contain_text("The cameras are off. Paused until")
            assert "14:00" in tab.get_by_role("status").inner_text()
            wait_until(lambda: camera.viewers == 0, 10)

            assert cli("link", "--config", "room.yaml", "--teacher", NAME, "--revoke").returncode == 0
            assert (get(own)[0], get(other)[0]) == (404, 200)
        finally:
            daemon.terminate()
        assert own.split("/")[-2] not in daemon.communicate()[1]
    assert not any(other.split("/")[-2] in str(path) for path in config.state_dir.rglob("*"))
    assert "Left alone" not in cli("erase", "--config", "room.yaml", "--yes").stdout


def test_tls_and_a_cloned_disks_link(tmp_path, certificate):
    certificate("box")
    config = room_file(tmp_path, cert_file="box.crt", key_file="box.key")
    context = ssl.create_default_context(cafile=tmp_path / "box.crt")
    with open_for_writing(config.state_dir), serving(config, config.web):
        for owner, status in ((owner_of(config), 200), ("another box", 404)):
            token = pages.new_link(config.state_dir, owner, "t2")
            assert get(f"{config.web.base_url}/{token}/", context=context)[0] == status


@pytest.mark.parametrize(
    ("web", "message"),
    [({"host": "10.0.0.5"}, "or else set tls: false"), ({"host": "0.0.0.0", "tls": False}, "give the url")],
)
def test_links_never_go_in_the_clear_by_default(tmp_path, web, message):
    with pytest.raises(InputError, match=message):
        room_file(tmp_path, **web)
