"""`adapt collect`, `adapt fit` and `engines calibrate`."""

import importlib.util
import random
import sys
from collections.abc import Iterator
from pathlib import Path

from edge.arrays import Floats, Image
from edge.capture.frames import read_picture
from edge.config.load import load_config
from edge.config.types import CameraConfig, Config
from edge.errors import InputError, RunError
from edge.inference.engines import Models, open_backend, open_engines, user_cache
from edge.inference.manifest import load_manifest
from edge.inference.site import FILE_NAME, save_site_model, site_model_to_extend
from edge.messages.types import Backend
from edge.ops.adapt import labels
from edge.ops.adapt.choosing import candidate, choose_from_stream
from edge.ops.adapt.fitting import examples_of, fit_behaviour
from edge.ops.adapt.scales import recalibrate
from edge.ops.watching import watch
from edge.pipeline.clock import Clock
from edge.report.files import make_folder
from edge.store.pause import paused_until_s
from edge.vision.names import BEHAVIOURS

_EVERY_S = 2.0
_CALIBRATION_FRAMES = 32


def _config(source: Path | None, config_file: Path | None) -> Config:
    if source is None and config_file is None:
        raise InputError("give a recording as SOURCE, or --config for the cameras")
    camera = CameraConfig(name="frame", source="frame")
    config = load_config(config_file) if config_file else Config(site="local", room="local", cameras=[camera])
    cameras = [camera for camera in config.cameras if camera.view == "pupils"]
    if source:  # the config's masks still apply
        cameras = [cameras[0].model_copy(update={"source": str(source), "fps": 1 / _EVERY_S})]
    return config.model_copy(update={"cameras": cameras})


def _pictures(config: Config, live_s: float) -> Iterator[tuple[str, Image]]:
    live, due_s = config.cameras[0].live, 0.0

    def refuse_if_paused() -> None:
        if live and paused_until_s(config.state_dir, Clock(config.trust_clock).trusted_s()) is not None:
            raise RunError("the cameras are paused")

    refuse_if_paused()
    with watch(config) as (ticks, faults):
        for name, fault in faults.items():
            raise RunError(f"camera {name}: {fault}; if the daemon has it open, stop that first")
        for tick in ticks:
            refuse_if_paused()
            if live and tick.time_s >= live_s:
                return
            if tick.time_s >= due_s - 1e-6:
                due_s = tick.time_s + _EVERY_S
                for view, image in enumerate(tick.images.values(), 1):
                    if image is not None:
                        yield f"view{view}-{round(tick.time_s):06d}s", image


def collect(source: Path | None, config_file: Path | None, out: Path, count: int, live_s: float) -> None:
    config = _config(source, config_file)
    if any(out.glob("labels/*")) or any(out.glob("images/*")):
        raise InputError(
            f"{out}: already holds frames, whose labels may have been corrected; choose another folder"
        )
    make_folder(out)
    print(f"This stores pictures of people in {out}. Delete them when you are done.", file=sys.stderr)
    with open_engines(
        config.runtime, user_cache(), models=Models(site_model=config.site_model, parts=True)
    ) as engines:
        candidates = (candidate(engines, name, image) for name, image in _pictures(config, live_s))
        chosen = choose_from_stream(filter(None, candidates), count)
    if not chosen:
        raise InputError("no frame showed a readable person")
    for folder in ("images", "labels"):
        (out / folder).mkdir(0o700, exist_ok=True)
    for frame in chosen:
        (out / "images" / f"{frame.name}.jpg").touch(0o600)
        (out / "images" / f"{frame.name}.jpg").write_bytes(frame.jpeg)
        (out / "labels" / f"{frame.name}.txt").write_text(labels.proposed_labels(frame.people, frame.size_wh))
    (out / "classes.txt").write_text("\n".join(BEHAVIOURS) + "\n")
    print(f"Wrote {len(chosen)} frames with model-made labels. Correct them, then run adapt fit --data {out}")


def fit(data: Path, out: Path) -> None:
    classes = labels.read_classes(data)
    frames, site = labels.read_frames(data, classes), site_model_to_extend(out, load_manifest())
    make_folder(out)

    def pictures() -> Iterator[tuple[Image, Floats, list[str]]]:
        for frame in frames:
            image = read_picture(frame.image)
            yield image, frame.boxes * (image.shape[1::-1] * 2), frame.names

    with open_engines("auto", user_cache(), models=Models(parts=True)) as engines:
        examples = examples_of(engines, pictures(), classes)
    if examples is None:
        raise InputError(f"{data / 'labels'}: no box holds the head of a person whom the engines find")
    outcomes = [fit_behaviour(examples, behaviour) for behaviour in BEHAVIOURS if behaviour in classes]
    print(f"{len(examples.frames)} labelled people in {len(frames)} frames. On frames held out in turn:")
    for outcome in outcomes:
        figures = "too few labels"
        if (before := outcome.before) and (after := outcome.after):
            figures = f"AP {before.ap:.3f} -> {after.ap:.3f}, "
            figures += f"log loss {before.log_loss:.3f} -> {after.log_loss:.3f}"
        verdict = "site head" if outcome.head else "shipped head kept"
        counts = f"{outcome.positives:5} yes{outcome.negatives:6} no"
        print(f"  {outcome.behaviour:12}{counts}   {figures}   {verdict}")
    heads = {outcome.behaviour: outcome.head for outcome in outcomes if outcome.head}
    save_site_model(out, site.model_copy(update={"heads": heads}))
    print(f"Wrote {out / FILE_NAME}. To use it, set site_model: {out.absolute()}")


def calibrate(source: Path | None, config_file: Path | None, out: Path, live_s: float) -> None:
    config, site = _config(source, config_file), site_model_to_extend(out, load_manifest())
    make_folder(out)
    images, rng = list[Image](), random.Random(0)
    for seen, (_, image) in enumerate(_pictures(config, live_s), 1):  # a reservoir sample
        if seen <= _CALIBRATION_FRAMES:
            images.append(image)
        elif (slot := rng.randrange(seen)) < _CALIBRATION_FRAMES:
            images[slot] = image
    on_gpu = config.runtime != "cpu" and importlib.util.find_spec("tensorrt")
    backend: Backend = "tensorrt-int8" if on_gpu else "cpu-int8"
    with open_backend("cpu-float", user_cache()) as exact:
        found = recalibrate(exact, backend, images)
    for each in found:
        verdict = "kept" if each.after > each.before else "not kept"
        print(f"{each.network}: agreement with float {each.before:.4f} -> {each.after:.4f}, {verdict}")
    ranges = {each.network: each.ranges for each in found if each.after > each.before}
    save_site_model(out, site.model_copy(update={"ranges": ranges}))
    print(f"Wrote {out / FILE_NAME}. To use it, set site_model: {out.absolute()}")
