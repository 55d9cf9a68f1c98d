import numpy as np
import pytest

from edge.capture.recordings import open_recordings, play
from edge.config.types import CameraConfig
from tests.media import number_of, numbered, write_folder, write_video


def pictures(path, rate, **settings):
    cameras = [CameraConfig(name="a", source=str(path), **settings)]
    return [tick.images["a"] for tick in play(open_recordings(cameras), cameras, rate)]


def played(path, rate, **settings):
    return [None if image is None else number_of(image) for image in pictures(path, rate, **settings)]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts", "mov"])
def test_a_video_is_sampled_on_its_own_time(tmp_path, caplog, suffix):
    video = write_video(tmp_path / f"课堂: 1.{suffix}", map(numbered, range(100)), 10)
    assert played(video, 2) == pytest.approx(range(0, 100, 5), abs=3 if suffix == "avi" else 0)
    assert not caplog.records


def test_a_gap_in_a_video_is_a_gap(tmp_path):
    video = write_video(tmp_path / "a.mkv", map(numbered, range(40)), 10, [*range(20), *range(80, 100)])
    assert [number is None for number in played(video, 1)] == [False] * 4 + [True] * 4 + [False] * 2


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_a_recording_cut_short_is_read_as_far_as_it_goes(tmp_path, caplog, suffix):
    video = write_video(tmp_path / f"a.{suffix}", map(numbered, range(100)), 10, movflags="faststart")
    caplog.clear()
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert 8 <= len(played(video, 2)) <= 11
    assert ["cut short" in record.message for record in caplog.records] == [True]


def test_a_folder_is_read_in_natural_order_and_a_bad_frame_is_a_gap(tmp_path, caplog):
    folder = write_folder(tmp_path / "frames", map(numbered, range(12)))
    (folder / "frame3.png").write_text("broken")
    (folder / "._frame1.png").write_text("what macOS leaves")
    (folder / "notes.txt").write_text("not a frame")
    assert played(folder, 5, fps=0.2) == [0, 1, None, *range(3, 12)]
    assert "frame3.png" in caplog.text
    assert played(folder, 5, fps=20) == [0, 4, 8]


def test_a_black_picture_with_a_time_stamp_is_not_usable(tmp_path):
    dark = np.random.default_rng(0).integers(0, 12, (360, 640, 3), np.uint8)
    dark[10:25, 10:200] = 255
    assert played(write_folder(tmp_path / "frames", [dark, numbered(3)]), 1, fps=1) == [None, 3]
