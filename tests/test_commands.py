"""The commands as users run them, through the real engines."""

import json
import os
import re
import shutil
import subprocess
import sys
import wave
import zipfile
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest

from edge.demo.classroom import Renderer
from edge.demo.figure import joints
from edge.demo.lesson import demo_lesson
from edge.vision.names import BEHAVIOURS, HEAD_STATES
from tests.builders import classroom
from tests.media import numbered, write_folder, write_video
from tests.servers import wait_until


def write_config(folder, source, *lines):
    camera = f"cameras:\n  - name: front\n    source: {source}\n"
    (folder / "room.yaml").write_text(
        f"site: north\nroom: b204\nstate_dir: state\n{camera}" + "\n".join(lines)
    )
    return folder / "room.yaml"


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """31 s of the demo's front camera, as H.264."""
    frames = demo_lesson(31).recordings["front"].sample(1)
    return write_video(tmp_path_factory.mktemp("film") / "lesson.mp4", frames, 1)


def test_the_demo_counts_what_its_script_did(cli, tmp_path):
    result = cli("demo", "--out", "out", "--seconds", 45)
    assert result.returncode == 0
    assert "100%" in result.stderr
    script, lesson = demo_lesson(45).script, json.loads((tmp_path / "out/lesson.json").read_text())
    assert [seat["label"] for seat in lesson["seats"]] == list(script.pupils)
    for act in ("hand_raised", "standing"):
        assert (
            sum(abs(seat["counts"][act] - script.count(act, seat["label"])) for seat in lesson["seats"]) <= 1
        )
    assert re.search(rf"Hands raised\W+\d+\W+{script.count('hand_raised')}\W", result.stdout)


def test_the_lecture_hall_reaches_a_broker(cli, tmp_path, broker, subscribe, lecture_hall):
    broker.start()
    subscriber = subscribe()
    config = write_config(
        tmp_path, lecture_hall, "    fps: 0.2", f"mqtt: {{host: 127.0.0.1, port: {broker.port}}}"
    )
    assert cli("run", "--config", config).returncode == 0
    wait_until(lambda: subscriber.of_type("lesson"))
    windows = subscriber.of_type("window")
    assert [window["state"] for window in windows] == ["observed"] * 4 + ["unobserved"]
    for message in windows[:4] + subscriber.of_type("lesson"):
        assert 24 <= message["people"] <= 31
        assert message["shares"]["look_down"] == pytest.approx(0.53, abs=0.15)
    assert not any(re.search(rb"R\d+C\d+|seat", message.payload) for message in subscriber.received)


def test_run_prints_without_a_broker_and_nothing_reports_home(cli, tmp_path, film):
    (tmp_path / "home").mkdir()
    environment = {"HOME": str(tmp_path / "home"), "PATH": os.environ["PATH"]}
    config = write_config(tmp_path, film, "window_seconds: 30")
    result = cli("run", "--config", config, env=environment)
    messages = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(m["type"], m.get("state"), m["people"]) for m in messages] == [
        ("window", "observed", 28),
        ("window", "unobserved", None),
        ("lesson", None, 28),
    ]
    assert (messages[0]["source"], messages[0]["clock_trusted"]) == ("recording", False)
    assert not list((tmp_path / "home").iterdir())  # ONNX Runtime's telemetry would leave its device id here
    status = cli("status", "--config", config)
    assert (status.returncode, "NOT RUNNING" in status.stdout, "runtime  cpu-int8" in status.stdout) == (
        1,
        True,
        True,
    )


def test_analyse_writes_its_files_and_keeps_no_state(cli, tmp_path, film):
    config = write_config(tmp_path, "rtsp://127.0.0.1:1/unused", "sample_rate: 0.2")
    assert cli("analyse", film, "--out", "out", "--config", config).returncode == 0
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} == {
        "room.yaml",
        "report.html",
        "lesson.json",
        "seats.csv",
        "windows.csv",
    }
    assert len(json.loads((tmp_path / "out/lesson.json").read_text())["seats"]) == 28


def sound(path):
    with wave.open(str(path), "w") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("missing.mp4", lambda path: None, "No such file"),
        ("empty.mp4", Path.touch, "the file is empty"),
        ("notes.mp4", lambda path: path.write_text("notes\n" * 500), "not a video file"),
        ("notes.txt", lambda path: path.write_text("notes\n" * 500), "not a video file"),
        ("sound.wav", sound, "not a video file"),
        ("photo.jpg", lambda path: cv2.imwrite(str(path), numbered(1)), "a single picture"),
        (
            "cut.mp4",
            lambda path: os.truncate(write_video(path, map(numbered, range(20)), 10), 9000),
            "cut short",
        ),
        ("folder", Path.mkdir, "holds no pictures"),
    ],
)
@pytest.mark.parametrize("command", ["run", "analyse"])
def test_a_bad_source_is_one_message_and_exit_2(cli, tmp_path, command, name, make, cause):
    make(tmp_path / name)
    arguments = ["--config", write_config(tmp_path, name)] if command == "run" else [name, "--out", "out"]
    result = cli(command, *arguments)
    (message,) = result.stderr.splitlines()
    assert (result.returncode, name in message, cause in message) == (2, True, True), message
    assert not (tmp_path / "state").exists()


def test_inspect_keeps_the_contract_and_carries_on_past_a_bad_picture(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "a.jpg"), next(demo_lesson(30).recordings["front"].sample(1)))
    original = (tmp_path / "a.jpg").read_bytes()
    result = cli("inspect", "missing.jpg", "a.jpg", "--json", "--draw", ".")
    assert (result.returncode, result.stderr) == (2, "error: missing.jpg: No such file or directory\n")
    line = json.loads(result.stdout)
    pupils = [person for person in line["people"] if person["head"][1] < 800]  # the teacher's head is cut off
    assert (line["image"], len(pupils)) == ("a.jpg", 28)
    for person in line["people"]:
        assert list(person) == ["score", "head", "readable", "keypoints", "behaviours"]
        assert tuple(person["behaviours"]) == BEHAVIOURS
        assert sum(person["behaviours"][state] for state in HEAD_STATES) == pytest.approx(1, abs=1e-3)
    assert (tmp_path / "a.jpg").read_bytes() == original
    assert (tmp_path / "a-drawn.jpg").exists()


def test_check_touches_nothing(cli, tmp_path):
    assert cli("check", "--config", write_config(tmp_path, "csi://0")).stdout.startswith("OK: north/b204")
    assert not (tmp_path / "state").exists()
    assert cli("check", "--config", write_config(tmp_path, "csi://0", "room: again")).returncode == 2


def test_doctor_names_the_runtime_and_fails_on_an_absent_broker(cli, tmp_path, film, broker):
    config = write_config(tmp_path, film, "runtime: cpu", f"mqtt: {{host: 127.0.0.1, port: {broker.port}}}")
    result = cli("doctor", "--config", config)
    assert result.returncode == 1
    assert re.search(
        r"(?s)ok +engines: cpu-int8.*ok +camera front: 1600x900.*FAIL +broker: .*refused", result.stdout
    )
    broker.start()
    assert cli("doctor", "--config", config).returncode == 0


def test_calibrate_prints_the_map_and_blurs_the_picture(cli, tmp_path, film):
    result = cli("calibrate", "--config", write_config(tmp_path, film), "--seconds", 6, "--picture", "out")
    assert "front: 28 seats" in result.stdout
    assert [line[:2] for line in result.stdout.splitlines()[2:7]] == ["R5", "R4", "R3", "R2", "R1"]
    demo, picture = demo_lesson(31), cv2.imread(str(tmp_path / "out/front.png"))
    camera = demo.script.room.pupils_camera(picture.shape[1::-1], aside_m=0.5)
    x, y, _ = camera.project(joints(demo.script.figures(5)[2]).head).astype(int)
    face, sharp = np.s_[y + 10 : y + 30, x - 20 : x + 20], list(demo.recordings["front"].sample(5))[1]
    assert cv2.Laplacian(picture[face], cv2.CV_32F).std() < 0.2 * cv2.Laplacian(sharp[face], cv2.CV_32F).std()
    assert not (tmp_path / "state").exists()


def test_calibrate_warns_of_a_given_row_that_is_too_small_in_an_empty_room(cli, tmp_path):
    write_folder(
        tmp_path / "frames",
        [Renderer(classroom(), classroom().pupils_camera((640, 360)), np.random.default_rng(0)).paint([])],
    )
    seats = "    seats: {corners: [[0.1, 0.9], [0.9, 0.9], [0.6, 0.3], [0.4, 0.3]], rows: 2, columns: 4}"
    back, front = cli(
        "calibrate", "--config", write_config(tmp_path, "frames", "    fps: 1", seats)
    ).stdout.splitlines()[2:]
    assert ("too small" in back, "too small" in front) == (True, False)


def test_engines_export_writes_two_graphs_for_each_network(cli, tmp_path):
    assert cli("engines", "export", "--runtime", "tensorrt", "--out", "out").stdout.count("trtexec") == 6
    graphs = {path.name: onnx.load(path) for path in (tmp_path / "out").iterdir()}
    quantised = {
        name: any(node.op_type == "QuantizeLinear" for node in model.graph.node)
        for name, model in graphs.items()
    }
    assert quantised == {
        "detect.int8.onnx": True,
        "pose.int8.onnx": True,
        "expression.int8.onnx": True,
        "expression.fp16.onnx": False,
        "detect.fp16.onnx": False,
        "pose.fp16.onnx": False,
    }


def test_a_wheel_holds_all_that_the_package_reads(tmp_path):
    root = Path(__file__).parents[1]
    for name in ("edge", "engines"):
        shutil.copytree(
            root / name, tmp_path / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(root / name, tmp_path)
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--no-build-isolation", "."],
        cwd=tmp_path,
        check=True,
    )
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    needed = {f"edge/engines/{path.name}" for path in (root / "engines").iterdir()}
    needed |= {str(path.relative_to(root)) for path in (root / "edge").glob("*/*") if path.is_file()}
    assert {name for name in needed if not name.endswith(".pyc")} <= packed
