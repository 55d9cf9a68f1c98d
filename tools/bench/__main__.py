"""python -m tools.bench --peer DIR --data DIR --work DIR runs us and the peer in turn, and prints ratios."""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2

from edge.arrays import Floats, Image
from edge.capture.frames import Recording, read_picture
from edge.capture.video import VideoFile
from edge.config.types import CameraConfig, Config
from edge.inference.engine import Engine
from edge.inference.engines import Engines, open_backend, user_cache
from edge.pipeline.recorded import analyse
from edge.report.picture import describe
from edge.vision.following import Follower
from edge.vision.people import PRESENT_SCORE
from edge.vision.reading import read_picture_fully
from tools.bench.films import film, scripted
from tools.bench.peer import RUNTIMES, peer

_SECONDS, _RATE, _ROUNDS = 60, 5, 3


@dataclass
class _Timed:
    """Adds up the CPU time spent inside an engine or a decoder."""

    spent_s: float = 0.0

    def engine(self, engine: Engine) -> Engine:
        timer = self

        class Timing:
            def run(self, pixels: Image) -> dict[str, Floats]:
                start_s, outputs = time.thread_time(), engine.run(pixels)
                timer.spent_s += time.thread_time() - start_s
                return outputs

        return Timing()

    def recording(self, video: VideoFile) -> Recording:
        timer = self

        class Timing:
            fps, duration_s = video.fps, video.duration_s

            def sample(self, period_s: float) -> Iterator[Image | None]:
                start_s = time.thread_time()
                for image in video.sample(period_s):
                    timer.spent_s += time.thread_time() - start_s
                    yield image
                    start_s = time.thread_time()

        return Timing()


def _cpu_ms(work: Callable[[], object], repeats: int = 1) -> float:
    start_s = time.process_time()
    for _ in range(repeats):
        work()
    return 1000 * (time.process_time() - start_s) / repeats


def _lesson_ms(engines: Engines, path: Path) -> tuple[float, float, float]:
    """CPU time for each sample: in the engines, in the decoder, and elsewhere."""
    inside, decoder = _Timed(), _Timed()
    timed = replace(engines, detect=inside.engine(engines.detect), pose=inside.engine(engines.pose))
    config = Config(site="a", room="a", cameras=[CameraConfig(name="a", source="a")], sample_rate=_RATE)
    total_s = (
        _cpu_ms(lambda: analyse(config, {"a": decoder.recording(VideoFile(path))}, timed, lambda _: None))
        / 1000
    )
    each_ms = 1000 / _SECONDS / _RATE
    return (
        inside.spent_s * each_ms,
        decoder.spent_s * each_ms,
        (total_s - inside.spent_s - decoder.spent_s) * each_ms,
    )


def _skipped(engines: Engines, path: Path) -> float:
    follower = Follower(engines)
    for index, image in enumerate(VideoFile(path).sample(1 / _RATE)):
        if image is not None:
            follower.look(image, index / _RATE)
    return 1 - follower.read / follower.asked


def _inspect(engines: Engines, paths: list[Path]) -> None:
    for path in paths:
        image = read_picture(path)
        describe(read_picture_fully(engines, image, PRESENT_SCORE), (image.shape[1], image.shape[0]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.bench")
    parser.add_argument("--peer", type=Path, required=True, help="from tools.bench.export_peer")
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the rendered films")
    parser.add_argument("--scaling", action="store_true", help="also time rooms of 12 and 120 seats")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    sizes = [(5, 8), (3, 4), (10, 12)] if args.scaling else [(5, 8)]
    films = {
        rows * columns: film(args.work / f"{rows}x{columns}.mp4", scripted(rows, columns, _SECONDS))
        for rows, columns in sizes
    }
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # one core, for both sides
    cv2.setNumThreads(1)
    frames = sorted((args.data / "lecture-hall").glob("*.jpg"))[::5]
    peers = {runtime: peer(runtime, args.peer, 1, read_picture(frames[0])) for runtime in RUNTIMES}
    for work in peers.values():
        work()
    times: dict[str, list[float]] = {}
    with open_backend("cpu-int8", user_cache(), threads=1) as engines:
        for _ in range(_ROUNDS):
            found = {runtime: _cpu_ms(work, 5) for runtime, work in peers.items()}
            found["frame"] = _cpu_ms(lambda: _inspect(engines, frames)) / len(frames)
            found |= dict(zip(("engines", "decoder", "rest"), _lesson_ms(engines, films[40]), strict=True))
            for name, cpu_ms in found.items():
                times.setdefault(name, []).append(cpu_ms)
        ms = {name: statistics.median(each) for name, each in times.items()}
        fastest, sample_ms = min(RUNTIMES, key=ms.__getitem__), ms["engines"] + ms["rest"]
        print(
            "CPU time on one core, in ms. The peer:", ", ".join(f"{name} {ms[name]:.0f}" for name in RUNTIMES)
        )
        lines = (
            ("A real frame in full", ms["frame"], RUNTIMES[0]),
            ("A sample of 40 seats", sample_ms, fastest),
            ("  with decoding counted against us alone", sample_ms + ms["decoder"], fastest),
        )
        for name, own_ms, runtime in lines:
            print(f"{name}: {own_ms:.0f}, or {ms[runtime] / own_ms:.1f} times as fast as {runtime}")
        print(f"  outside the engines and the decoder: {ms['rest'] / (sample_ms + ms['decoder']):.0%}")
        for seats in films.keys() - {40}:
            inside_ms, _, rest_ms = _lesson_ms(engines, films[seats])
            print(f"A sample of {seats} seats: {inside_ms + rest_ms:.0f}")
        for name, path in (("the real clip", args.data / "clip/classroom.mp4"), ("noisy H.264", films[40])):
            print(f"People skipped as unchanged, in {name}: {_skipped(engines, path):.0%}")


if __name__ == "__main__":
    main()
