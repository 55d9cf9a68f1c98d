"""`inspect`."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2

from edge.capture.frames import read_picture
from edge.config.load import load_config
from edge.errors import InputError
from edge.inference.engines import Engines, Models, open_engines, user_cache
from edge.report import picture
from edge.report.files import make_folder
from edge.vision.names import BEHAVIOURS
from edge.vision.reading import read_picture_fully


def inspect(
    paths: list[Path],
    as_json: bool,
    min_score: float,
    draw_folder: Path | None,
    site_model: Path | None,
    config_file: Path | None,
) -> None:
    if draw_folder:
        make_folder(draw_folder)
    config = load_config(config_file) if config_file else None
    configured = Models.of(config) if config else Models()
    models = Models(site_model=site_model) if site_model else replace(configured, expression=False)
    with open_engines(config.runtime if config else "auto", user_cache(), models=models) as engines:
        _inspect(engines, paths, as_json, min_score, draw_folder)


def _inspect(
    engines: Engines, paths: list[Path], as_json: bool, min_score: float, draw_folder: Path | None
) -> None:
    """A bad picture does not stop the others; all are named at the end."""
    problems = []
    taken = {path.resolve() for path in paths}
    for path in paths:
        try:
            image = read_picture(path)
        except InputError as error:
            problems.append(str(error))
            continue
        people = read_picture_fully(engines, image, min_score)
        if as_json:
            print(
                json.dumps(
                    {"image": str(path), "people": picture.describe(people, (image.shape[1], image.shape[0]))}
                ),
                flush=True,
            )
        else:
            seen = Counter(name for caption in picture.captions(people) for name in caption)
            counts = "".join(f", {seen[name]} {name}" for name in BEHAVIOURS if seen[name])
            print(f"{path}: {len(people)} people, {people.readable.sum()} readable{counts}")
        if draw_folder:
            target = (draw_folder / f"{path.stem}.jpg").resolve()
            while target in taken:  # never over a picture that was given, or another's drawing
                target = target.with_stem(f"{target.stem}-drawn")
            taken.add(target)
            target.touch(0o600)
            cv2.imencode(".jpg", picture.draw(image, people))[1].tofile(target)
    if problems:
        raise InputError("\n".join(problems))
