"""The timetable's settings, and what they say about any moment."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from edge.config.section import Section

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LOOK_AHEAD_DAYS = 370


def _days(typed: Any) -> Any:
    names = re.split(r"[,\s]+", typed) if isinstance(typed, str) else typed
    if not isinstance(names, list):
        return names
    return [
        next(
            (day[:3] for day in _DAY_NAMES if len(str(name)) >= 3 and day.startswith(str(name).lower())), name
        )
        for name in names
    ]


def _clock_time(typed: Any) -> time:
    if not (found := re.fullmatch(r"([01]?\d|2[0-3])[:.]([0-5]\d)(?::00)?", str(typed))):
        raise ValueError("must be a time on the 24-hour clock, such as 8:30 or 14:05")
    return time(int(found[1]), int(found[2]))


def _moment(typed: Any) -> tuple[date, time | None]:
    day, *clock = re.split(r"[T ]+", str(typed), maxsplit=1)
    if not (found := re.fullmatch(r"(\d{4})-(\d\d?)-(\d\d?)", day)):
        raise ValueError("must be a date such as 2027-02-15, with a time such as 9:00 if need be")
    return date(*map(int, found.groups())), _clock_time(clock[0]) if clock else None


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        like = [
            zone for zone in available_timezones() if zone.lower().endswith(name.lower().replace(" ", "_"))
        ]
        raise ValueError(f"is not a time zone; write it like {min(like, default='Europe/Berlin')}") from None


ClockTime = Annotated[time, BeforeValidator(_clock_time)]
Moment = Annotated[tuple[date, time | None], BeforeValidator(_moment)]


class Tags(Section):
    """These never leave the box."""

    teacher: str | None = Field(None, max_length=100)
    group: str | None = Field(None, max_length=100)
    kind: str | None = Field(None, max_length=100)


class Entry(Tags):
    days: Annotated[list[Day], BeforeValidator(_days), Field(min_length=1)]
    start: ClockTime
    end: ClockTime

    @model_validator(mode="after")
    def _forwards(self) -> "Entry":
        if self.end <= self.start:
            raise ValueError("end must come after start, on the 24-hour clock")
        return self


class Closure(Section):
    start: Moment = Field(alias="from")
    end: Moment | None = Field(None, alias="to")

    def span(self) -> tuple[datetime, datetime]:
        """In local time. A date alone means that whole day."""
        last_day, until = self.end or (self.start[0], None)
        return datetime.combine(self.start[0], self.start[1] or time.min), datetime.combine(
            last_day, until or time.max
        )

    @model_validator(mode="after")
    def _forwards(self) -> "Closure":
        if self.span()[1] <= self.span()[0]:
            raise ValueError("to must come after from")
        return self


@dataclass(frozen=True)
class Slot:
    start_s: float
    end_s: float
    tags: Tags


class Timetable(Section):
    zone: Annotated[str, AfterValidator(_zone)]
    lessons: list[Entry] = Field(min_length=1)
    closed: list[Closure] = Field(default_factory=list)

    def _on(self, day: Day) -> list[Entry]:
        return sorted((entry for entry in self.lessons if day in entry.days), key=lambda entry: entry.start)

    @model_validator(mode="after")
    def _one_at_a_time(self) -> "Timetable":
        for day in get_args(Day):
            for first, second in pairwise(self._on(day)):
                if second.start < first.end:
                    raise ValueError(
                        f"the lessons at {first.start:%H:%M} and {second.start:%H:%M} on {day} overlap"
                    )
        return self

    def slot(self, now_s: float) -> Slot | None:
        """The lesson under way or the next, less whatever is closed. None if there is none within a year."""
        zone = ZoneInfo(self.zone)
        today, closures = (
            datetime.fromtimestamp(now_s, zone).date(),
            [closure.span() for closure in self.closed],
        )
        for day in (today + timedelta(days=ahead) for ahead in range(_LOOK_AHEAD_DAYS)):
            for entry in self._on(get_args(Day)[day.weekday()]):
                parts = [(datetime.combine(day, entry.start), datetime.combine(day, entry.end))]
                for shut, reopened in closures:
                    cut = [
                        part
                        for start, end in parts
                        for part in ((start, min(end, shut)), (max(start, reopened), end))
                    ]
                    parts = [(start, end) for start, end in cut if start < end]
                for part in parts:
                    start_s, end_s = (moment.replace(tzinfo=zone).timestamp() for moment in part)
                    if end_s > max(now_s, start_s):
                        return Slot(start_s, end_s, Tags(**entry.model_dump(include=set(Tags.model_fields))))
        return None
