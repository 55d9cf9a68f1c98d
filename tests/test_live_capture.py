import errno
import itertools
import os
import re
import signal
import threading
import time
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from edge.capture import live
from edge.capture.addresses import check_sources, gstreamer_pipeline, shown, url_of
from edge.capture.framing import frame_for
from edge.capture.reader import explain
from edge.config.types import CameraConfig
from edge.errors import InputError
from tests.media import number_of, numbered, write_video
from tests.servers import MjpegCamera, RtspCamera, free_port, wait_until

PASSWORD = "p@ss#w%rd/1"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name, value in {"_STALE_S": 0.7, "_FROZEN_S": 0.7, "_RETRY_S": (0.05, 0.2), "_EXIT_S": 0.3}.items():
        monkeypatch.setattr(live, name, value)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return write_video(
        tmp_path_factory.mktemp("video") / "a.mp4", (numbered(n % 120) for n in range(600)), 10
    )


def watching(*sources, **settings):
    cameras = [
        CameraConfig(name=name, source=source, **settings)
        for name, source in zip("ab", sources, strict=False)
    ]
    return closing(live.LiveCameras(cameras, rate=10))


def wait_for(cameras, **states):
    wait_until(lambda: cameras.pictures() and states.items() <= cameras.states.items(), 25)


def moving():
    numbers = itertools.count()
    return lambda: numbered(next(numbers) % 120)


def test_a_slow_reader_gets_the_newest_frame(video):
    with RtspCamera(video) as server, watching(server.url) as cameras:
        wait_for(cameras, a="ok")
        time.sleep(1)
        first, since_s = number_of(cameras.pictures()["a"]), time.monotonic()
        time.sleep(3)
        assert number_of(cameras.pictures()["a"]) - first == pytest.approx(
            10 * (time.monotonic() - since_s), abs=10
        )


def test_one_camera_dies_and_returns_while_the_other_carries_on(video):
    first = RtspCamera(video)
    with MjpegCamera(moving()) as second, watching(first.url, second.url) as cameras:
        for _ in range(2):
            with first:
                wait_for(cameras, a="ok", b="ok")
            wait_for(cameras, a="down", b="ok")
            assert cameras.pictures()["a"] is None


def test_a_server_that_hangs_with_the_socket_open_is_given_up_and_tried_again(video):
    with RtspCamera(video) as server, watching(server.url) as cameras:
        wait_for(cameras, a="ok")
        server.process.send_signal(signal.SIGSTOP)
        wait_for(cameras, a="down")
        server.process.send_signal(signal.SIGCONT)
        wait_for(cameras, a="ok")
        server.process.send_signal(signal.SIGSTOP)
        wait_for(cameras, a="down")
        closing_s = time.monotonic()
    assert time.monotonic() - closing_s < 4


def test_a_reader_that_hangs_for_good_is_killed(monkeypatch, tmp_path):
    hang = f"trap '' TERM; touch {tmp_path}/$$; exec sleep 99"
    monkeypatch.setattr(live, "READER", ["sh", "-c", hang])
    monkeypatch.setattr(live, "_SILENT_S", 0.5)
    with watching("csi://0") as cameras:
        wait_until(lambda: len(list(tmp_path.iterdir())) >= 2)
        assert cameras.faults() == {"a": "it sends no picture"}
    assert not any(Path("/proc", path.name).exists() for path in tmp_path.iterdir())


def test_black_and_frozen_pictures_are_no_pictures():
    with MjpegCamera(moving()) as server, watching(server.url) as cameras:
        wait_for(cameras, a="ok")
        server.picture = lambda: np.random.default_rng().integers(0, 8, (96, 256, 3), np.uint8)
        wait_for(cameras, a="dark")
        assert cameras.pictures() == {"a": None}
        server.picture = lambda: numbered(5)
        wait_for(cameras, a="frozen")
        assert cameras.pictures() == {"a": None}


def test_retrying_an_absent_camera_leaks_nothing_and_logs_once(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(live, "READER", ["sh", "-c", f"echo >> {tmp_path}/tries"])
    monkeypatch.setattr(live, "_RETRY_S", (0.001, 0.001))
    (tmp_path / "tries").touch()

    def held():
        return len(os.listdir("/proc/self/fd")), threading.active_count()  # noqa: PTH208

    before = held()
    with watching("csi://0"):
        wait_until(lambda: (tmp_path / "tries").stat().st_size >= 500, 60)
    assert np.less_equal(held(), before).all()
    assert len(caplog.records) == 1


@pytest.mark.parametrize(("typed", "state"), [(PASSWORD, "ok"), (f"{PASSWORD}-wrong", "down")])
def test_a_password_with_punctuation_works_and_shows_nowhere(video, capfd, caplog, typed, state):
    with (
        RtspCamera(video, "admin", PASSWORD) as server,
        watching(server.url.replace("//", f"//admin:{typed}@")) as cameras,
    ):
        wait_until(lambda: cameras.pictures()["a"] is not None or caplog.records)
        assert cameras.states == {"a": state}
        assert state == "ok" or "401" in cameras.faults()["a"]
        output = f"{capfd.readouterr()} {caplog.text} {cameras.faults()}"
    assert "ss#w" not in output
    assert "ss%23w" not in output


@pytest.mark.parametrize(
    ("source", "url", "public"),
    [
        ("rtsp://cam/a", "rtsp://cam/a", "rtsp://cam"),
        ("rtsp://u:a%40b@cam:554/a", "rtsp://u:a%40b@cam:554/a", "rtsp://cam:554"),
        (f"rtsp://u:{PASSWORD}@cam/a", "rtsp://u:p%40ss%23w%25rd%2F1@cam/a", "rtsp://cam"),
        ("http://cam/v?password=a@b", "http://cam/v?password=a@b", "http://cam"),
    ],
)
def test_addresses(source, url, public):
    assert (url_of(source), shown(source)) == (url, public)


def test_a_refused_connection_and_a_missing_device_are_named():
    with watching(f"rtsp://127.0.0.1:{free_port()}/a", "/dev/v4l/by-path/absent") as cameras:
        wait_until(lambda: cameras.faults() == {"a": "Connection refused", "b": "No such file or directory"})


def test_no_space_on_a_usb_camera_blames_the_bus():
    assert "USB bus" in explain(av.error.OSError(errno.ENOSPC, "No space left on device"))


def test_one_device_cannot_be_both_cameras_and_a_bare_number_draws_a_warning(caplog):
    first, second = (
        CameraConfig(name="a", source="/dev/video97"),
        CameraConfig(name="b", source="/dev/v4l/../video97"),
    )
    with pytest.raises(InputError, match="one and the same"):
        check_sources([first, second])
    check_sources([first])
    assert "by-path" in caplog.text


def test_a_csi_camera_says_when_opencv_lacks_gstreamer():
    if re.search(r"GStreamer:\s+YES", cv2.getBuildInformation()):
        pytest.skip("this OpenCV has GStreamer")
    with watching("csi://0") as cameras:
        wait_until(lambda: "lacks GStreamer" in cameras.faults()["a"])


def test_only_jetson_hardware_goes_through_gstreamer():
    def pipeline(source, **settings):
        return gstreamer_pipeline(CameraConfig(name="a", source=source, **settings), 5)

    assert pipeline("rtsp://cam/a") is None
    assert pipeline("csi://1", size="1280x720").startswith(
        "nvarguscamerasrc sensor-id=1 ! video/x-raw(memory:NVMM),width=1280,height=720,"
    )
    assert 'location="rtsp://cam/a\\" ! filesink" ' in pipeline(
        'rtsp://cam/a" ! filesink', hardware_decode=True
    )


def test_framing_splits_turns_flips_and_masks():
    image = np.random.default_rng(0).integers(0, 256, (40, 120, 3), np.uint8)
    masks = [[(0, 0), (1, 0), (1, 0.5), (0, 0.5)]] * 2
    framed = frame_for(
        CameraConfig(name="a", source="a", half="right", rotate=90, flip=True, masks=masks), image
    )
    assert (framed[:30] == 114).all()
    assert (framed[31:] == image[:, 60:].transpose(1, 0, 2)[31:]).all()
