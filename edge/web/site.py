"""What a secret link opens. Every other request gets the same empty answer."""

import asyncio
import math
from datetime import datetime
from pathlib import Path

from aiohttp import web

from edge.config.timetable import Tags
from edge.config.types import Config
from edge.messages.types import Period
from edge.pipeline.clock import Clock
from edge.pipeline.identity import owner_of
from edge.report.page import templates
from edge.store import lessons, pages
from edge.store.database import open_for_reading, stream_id
from edge.store.pause import pause, paused_until_s
from edge.store.status import read_status

_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "X-Robots-Tag": "noindex",
    "Server": "",
}
_UNTIMETABLED_MIN = 90
_CLOSING_POLLS, _POLL_S = 30, 0.1


class Site:
    def __init__(self, config: Config) -> None:
        self._config, self._clock, self._owner = config, Clock(config.trust_clock), owner_of(config)
        self.app = web.Application(client_max_size=1024)
        self.app.add_routes(
            [
                web.get("/{token}/", self._home),
                web.get("/{token}/{lesson:[0-9]{1,10}}", self._lesson),
                web.post("/{token}/pause", self._pause),
            ]
        )
        self.app.on_response_prepare.append(self._add_headers)

    @staticmethod
    async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(_HEADERS)

    def _teacher(self, request: web.Request) -> str:
        teacher = pages.teacher_of(self._config.state_dir, self._owner, request.match_info["token"])
        if teacher is None:
            raise web.HTTPNotFound
        return teacher

    def _lessons(self, teacher: str) -> dict[int, tuple[Period, Tags, Path]]:
        with open_for_reading(self._config.state_dir) as db:
            own, stream = lessons.lessons_of(db, teacher or None), stream_id(db)
        found = {
            period.seq: (period, tags, pages.page_path(self._config.state_dir, stream, period.seq))
            for period, tags in own
        }
        return {number: lesson for number, lesson in found.items() if lesson[2].exists()}

    def _pause_until_s(self, teacher: str) -> float | None:
        """None unless this teacher's lesson is under way, and not yet paused to its end."""
        now_s, timetable = self._clock.wall_s(), self._config.timetable
        paused_s = paused_until_s(self._config.state_dir, self._clock.trusted_s())
        if timetable is None:
            return now_s + 60 * _UNTIMETABLED_MIN if paused_s is None else None
        slot = timetable.slot(now_s)
        if not slot or now_s < slot.start_s or (slot.tags.teacher or teacher) != teacher:
            return None
        return slot.end_s if (paused_s or 0) < slot.end_s else None

    def _cameras_on(self) -> bool | None:
        status = read_status(self._config.state_dir)
        return (
            any(camera.state != "closed" for camera in status.health.cameras)
            if status and status.running
            else None
        )

    def _cameras_in_words(self) -> str:
        words = {
            True: "The cameras are on.",
            False: "The cameras are off.",
            None: "The box is not answering.",
        }
        until_s = paused_until_s(self._config.state_dir, self._clock.trusted_s())
        if until_s is None:
            return words[self._cameras_on()]
        until = (
            "a technician resumes"
            if until_s == math.inf
            else f"{datetime.fromtimestamp(until_s, self._config.zone):%a %H:%M %Z}"
        )
        return f"{words[self._cameras_on()]} Paused until {until}."

    async def _home(self, request: web.Request) -> web.Response:
        teacher, config = self._teacher(request), self._config
        length = "until this lesson ends" if config.timetable else f"for {_UNTIMETABLED_MIN} minutes"
        page = (
            templates()
            .get_template("home.html")
            .render(
                room=config.room,
                teacher=teacher,
                zone=config.zone,
                cameras=self._cameras_in_words(),
                pause_for=self._pause_until_s(teacher) and length,
                lessons=[(period, tags) for period, tags, _ in self._lessons(teacher).values()],
                keep_days=config.privacy.keep_days,
                publish=config.publish,
            )
        )
        return web.Response(text=page, content_type="text/html")

    async def _lesson(self, request: web.Request) -> web.Response:
        if not (lesson := self._lessons(self._teacher(request)).get(int(request.match_info["lesson"]))):
            raise web.HTTPNotFound
        return web.Response(text=lesson[2].read_text("utf-8"), content_type="text/html")

    async def _pause(self, request: web.Request) -> web.Response:
        if until_s := self._pause_until_s(self._teacher(request)):
            pause(self._config.state_dir, until_s)
            for _ in range(_CLOSING_POLLS):  # so that the next page can say that they are off
                if not self._cameras_on():
                    break
                await asyncio.sleep(_POLL_S)
        raise web.HTTPSeeOther("./")
