"""All that may leave the box. No type has a free field, so a seat or a pixel has nowhere to ride."""

from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

from edge.config.types import MIN_GROUP_FLOOR, WINDOW_FLOOR_S, Name

COUNTED_FLOOR_S = 30.0  # a window has figures only if a whole group was read for this long
SHARE_STEP = 0.05
Share = Annotated[float, Field(ge=SHARE_STEP, le=1 - SHARE_STEP)]  # never none of them, and never all
Fraction = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Group = Annotated[int, Field(ge=MIN_GROUP_FLOOR, lt=2**31)]
Version = Annotated[str, Field(pattern=r"^[0-9a-f]{8}$")]
Backend = Literal["tensorrt-int8", "tensorrt-fp16", "cpu-int8", "cpu-float"]
Setback = Literal["not_installed", "no_gpu", "failed", "wrong_answers"]
CameraState = Literal["ok", "down", "frozen", "covered", "dark", "moved", "closed"]
ClosedFor = Literal["timetable", "pause", "clock"]
Source = Literal["live", "recording"]
LessonType = Literal["practice", "lecture", "conversational", "mixed"]
WindowState = Literal["observed", "suppressed", "unobserved", "paused"]


def topic_for(site: str, room: str, kind: str) -> str:
    return f"classroom/v1/{site}/{room}/{kind}"


class Closed(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, json_schema_serialization_defaults_required=True
    )


class Sender(Closed):
    site: Name
    room: Name
    model: Version
    config: Version


class Shares(Closed):
    look_up: Share
    look_down: Share
    turn: Share


class Episodes(Closed):
    hand_raised: Count
    standing: Count


class Period(Sender):
    id: str = Field(pattern=r"^[0-9a-f]{8}:L?[0-9]{1,10}$")
    seq: Count
    source: Source
    start: AwareDatetime
    seconds: int = Field(ge=WINDOW_FLOOR_S, lt=2**31)
    clock_trusted: bool


class WindowMessage(Period):
    type: Literal["window"] = "window"
    state: WindowState
    coverage: Fraction
    partial: bool
    sample_rate: float = Field(ge=0)
    people: Group | None = None
    read_share: Fraction | None = None
    shares: Shares | None = None
    episodes: Episodes | None = None

    @model_validator(mode="after")
    def _figures_only_when_observed(self) -> "WindowMessage":
        figures = (self.people, self.read_share, self.shares, self.episodes)
        if any((figure is None) == (self.state == "observed") for figure in figures):
            raise ValueError("a window has figures exactly when it is observed")
        return self


class Teaching(Closed):
    rt: Fraction | None
    ch: Fraction | None
    lesson_type: LessonType | None
    teacher_in_view: bool
    teacher_front_share: Fraction | None


class Scores(Closed):
    engagement: Share | None = None
    expression: Annotated[float, Field(ge=SHARE_STEP - 1, le=1 - SHARE_STEP)] | None = None
    concentration: Share | None = None
    teaching_quality: int | None = None


OPT_IN = ("teaching", "scores")  # absent from a message, unless a box's config publishes them


def _opt_in_not_required(schema: dict[str, Any]) -> None:
    schema["required"] = [name for name in schema["required"] if name not in OPT_IN]


class LessonMessage(Period):
    model_config = ConfigDict(json_schema_extra=_opt_in_not_required)

    type: Literal["lesson"] = "lesson"
    windows: Count
    observed_windows: Count
    people: Group | None = None
    shares: Shares | None = None
    episodes: Episodes | None = None
    participation: Share | None = None
    teaching: Teaching | None = None
    scores: Scores | None = None


class StatusMessage(Sender):
    type: Literal["status"] = "status"
    state: Literal["online", "offline"]


class CameraHealth(Closed):
    name: Name
    state: CameraState


class PassedOver(Closed):
    runtime: Backend
    cause: Setback


class HealthMessage(Sender):
    """About the box alone, and never about who is in the room."""

    type: Literal["health"] = "health"
    stream: Version
    source: Source
    cameras: list[CameraHealth] = Field(max_length=2)
    runtime: Backend
    passed_over: list[PassedOver] = Field(max_length=3)
    closed_for: ClosedFor | None
    closed_until: AwareDatetime | None
    sample_rate: float | None = Field(ge=0)
    temperature_c: int | None
    clock_trusted: bool
    backlog: Count
    refused: bool
    disk_free_mb: Count
    lost_windows: Count
    database_set_aside: bool


Message = WindowMessage | LessonMessage | StatusMessage | HealthMessage


KINDS: dict[str, type[Message]] = {
    "window": WindowMessage,
    "lesson": LessonMessage,
    "status": StatusMessage,
    "health": HealthMessage,
}


def payload_of(message: Message) -> bytes:
    return message.model_dump_json(
        exclude={name for name in OPT_IN if not getattr(message, name, None)}
    ).encode()


def topic_of(message: Message) -> str:
    return topic_for(message.site, message.room, message.type)
