"""The daemon: cameras in, messages out."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack

from edge.capture.addresses import check_sources
from edge.capture.frames import Tick
from edge.capture.recordings import open_recordings, play
from edge.config.types import Config
from edge.errors import InputError, RunError
from edge.inference.engines import Models, open_engines
from edge.inference.temporal import load_temporal
from edge.messages.types import Source
from edge.pipeline import systemd
from edge.pipeline.chores import Chores, Sensed
from edge.pipeline.clock import Clock
from edge.pipeline.identity import owner_of
from edge.pipeline.live import LiveLessons
from edge.pipeline.looking import look
from edge.pipeline.recorded import record_lesson
from edge.pipeline.recorder import Recorder
from edge.pipeline.watch import Watch
from edge.pipeline.web import serving
from edge.store.database import open_for_writing

log = logging.getLogger(__name__)
_DRAIN_S = 10.0
_DRAIN_ON_STOP_S = 1.0


def serve(load: Callable[[], Config], stop: threading.Event, reload: threading.Event) -> None:
    """Run until `stop`. On `reload`, a config that does not load or start leaves the old one running."""
    config, newer, fallback = load(), list[Config](), None

    def stopping() -> bool:
        if reload.is_set() and config.cameras[0].live:
            reload.clear()
            try:
                newer[:] = [loaded] if (loaded := load()) != config else []
                log.info("reloading the config" if newer else "the config is unchanged")
            except InputError as error:
                log.error("keeping the old config: %s", error)
        return stop.is_set() or bool(newer)

    while True:
        with ExitStack() as stack:
            try:
                run = _start(config, stopping, stack)
            except (InputError, RunError) as error:
                if fallback is None:
                    raise
                log.error("keeping the old config: %s", error)
                config, fallback = fallback, None
                continue
            systemd.notify("READY=1")
            run()
        if stop.is_set() or not newer:
            return
        config, fallback = newer.pop(), config


def _start(config: Config, stopping: Callable[[], bool], stack: ExitStack) -> Callable[[], object]:
    source: Source = "live" if config.cameras[0].live else "recording"
    recordings = open_recordings(config.cameras) if source == "recording" else {}
    check_sources(config.cameras)
    load_temporal(config.measures.actions_model)  # a bad file is refused now, and not after the first window
    db = stack.enter_context(open_for_writing(config.state_dir, owner_of(config)))
    engines = stack.enter_context(
        open_engines(config.runtime, config.engine_cache, systemd.still_starting, models=Models.of(config))
    )
    log.info("running on %s", engines.backend)
    clock, recorder = Clock(config.trust_clock), Recorder(db, config, engines.version, source)
    chores = Chores(db, config, recorder.sender, source, engines, clock)
    stack.callback(lambda: chores.finish(_DRAIN_ON_STOP_S if stopping() else _DRAIN_S))
    if source == "live":
        if config.web:
            stack.enter_context(serving(config, config.web))
        return Watch(config, engines, LiveLessons(db, recorder, config), chores, clock, stopping).run
    ticks = _with_chores(play(recordings, config.cameras, config.sample_rate), chores, stopping)
    return lambda: record_lesson(db, recorder, config, look(ticks, config.cameras, engines))


def _with_chores(ticks: Iterable[Tick], chores: Chores, stopping: Callable[[], bool]) -> Iterator[Tick]:
    for tick in ticks:
        if stopping():
            return
        states = {name: "down" if image is None else "ok" for name, image in tick.images.items()}
        chores.do(Sensed(states, sample_rate=round(1 / tick.duration_s, 2)))
        yield tick
