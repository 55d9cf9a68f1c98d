"""Every setting, with its default and its limits. docs/config.md describes them."""

import hashlib
import re
import unicodedata
from datetime import timezone, tzinfo
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from edge.config.measures import MeasuresConfig, PublishConfig, Score, SeatGradesConfig
from edge.config.own_models import OwnModelsConfig
from edge.config.quality import QualityConfig
from edge.config.section import AnyCase, Host, LocalPath, SecretPath, Section, beside_config, is_loopback
from edge.config.timetable import Timetable
from edge.config.web import WebConfig

MIN_GROUP_FLOOR = 5
WINDOW_FLOOR_S = 30
_LIVE = re.compile(r"/dev/(?!shm/)|(csi|rtsps?|https?)://")


def _one_topic_level(name: str) -> str:
    controls = {unicodedata.category(letter) for letter in name} & {"Cc", "Cs", "Cn", "Zl", "Zp"}
    if controls or set(name) & set("/+#") or name != name.strip():
        raise ValueError(
            "must not hold /, +, #, a control character or a space at either end, as it names an MQTT topic"
        )
    return name


def _source(source: str, info: ValidationInfo) -> str:
    if source.startswith("csi://") and not source.removeprefix("csi://").isdigit():
        raise ValueError("must give the sensor's number, as in csi://0")
    if _LIVE.match(source):
        return source
    if "://" in source:
        raise ValueError("must be a file, a folder, a device, or start with csi://, rtsp:// or http://")
    return str(beside_config(Path(source), info))


def _seat_label(label: str) -> str:
    if not re.fullmatch(r"R[1-9][0-9]?C[1-9][0-9]?", label):
        raise ValueError("a seat is named by its row and column, such as R2C3")
    return label


def _quarter_turns(degrees: int) -> int:
    if degrees % 90:
        raise ValueError("must be 0, 90, 180 or 270")
    return degrees % 360


Point = tuple[Annotated[float, Field(ge=0, le=1)], Annotated[float, Field(ge=0, le=1)]]
Name = Annotated[str, Field(min_length=1, max_length=64), AfterValidator(_one_topic_level)]
Runtime = Literal["auto", "tensorrt", "cpu"]


class SeatsConfig(Section):
    """Where the seats are, in shares of the picture's width and height."""

    corners: tuple[Point, Point, Point, Point] | None = None  # R1C1, then round by the end of row 1
    rows: int | None = Field(None, ge=2, le=40)
    columns: int | None = Field(None, ge=2, le=40)
    listed: dict[Annotated[str, AfterValidator(_seat_label)], Point] = Field(default_factory=dict)

    @property
    def count(self) -> int:
        return len(self.listed) or (self.rows or 0) * (self.columns or 0)

    @model_validator(mode="after")
    def _one_way(self) -> "SeatsConfig":
        grid = [part is not None for part in (self.corners, self.rows, self.columns)]
        if grid != [not self.listed] * 3:
            raise ValueError("give either corners, rows and columns, or listed")
        if self.corners:
            points = [complex(*corner) for corner in self.corners]
            turns = [
                ((points[i - 1] - points[i - 2]).conjugate() * (points[i] - points[i - 1])).imag
                for i in range(4)
            ]
            if not (min(turns) > 0 or max(turns) < 0):
                raise ValueError("corners must go round: front left, front right, back right, back left")
        return self


class CameraConfig(Section):
    name: Name
    source: Annotated[str, Field(min_length=1, repr=False), AfterValidator(_source)]
    view: Annotated[Literal["pupils", "teacher"], AnyCase] = "pupils"
    fps: float | None = Field(None, ge=0.01, le=240)
    size: str = Field("1920x1080", pattern=r"^[1-9]\d{1,3}x[1-9]\d{1,3}$")
    hardware_decode: bool = False
    half: Annotated[Literal["left", "right"] | None, AnyCase] = None
    rotate: Annotated[int, AfterValidator(_quarter_turns)] = 0
    flip: bool = False
    seats: SeatsConfig | None = None
    masks: list[Annotated[list[Point], Field(min_length=3)]] = Field(default_factory=list)

    @property
    def live(self) -> bool:
        return bool(_LIVE.match(self.source))


class PrivacyConfig(Section):
    min_group: int = Field(10, ge=MIN_GROUP_FLOOR)
    keep_days: int = Field(30, ge=1, le=366)


class CountingConfig(Section):
    enter_s: float = Field(0.6, gt=0, le=10)
    leave_s: float = Field(1.0, gt=0, le=30)
    recount_after_s: float | None = Field(None, ge=1)


class MqttConfig(Section):
    host: Host
    port: int | None = Field(None, ge=1, le=65535)
    tls: bool | None = None
    ca_file: LocalPath | None = None
    cert_file: SecretPath | None = None
    key_file: SecretPath | None = None
    username: str | None = None
    password_file: SecretPath | None = None
    password: SecretStr | None = None

    @property
    def uses_tls(self) -> bool:
        if self.tls is not None:
            return self.tls
        return bool(self.ca_file or self.cert_file) or not is_loopback(self.host)

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.uses_tls else 1883)

    @model_validator(mode="after")
    def _whole_login(self) -> "MqttConfig":
        if self.password and self.password_file:
            raise ValueError("set password or password_file, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("ca_file and cert_file need TLS; remove them or tls: false")
        return self


def _workable(cameras: list[CameraConfig]) -> list[CameraConfig]:
    if len({camera.name for camera in cameras}) < len(cameras):
        raise ValueError("each camera needs a name of its own")
    if not any(camera.view == "pupils" for camera in cameras):
        raise ValueError("one camera must have view: pupils")
    if len({camera.live for camera in cameras}) > 1:
        raise ValueError("the sources must be all live cameras or all recordings")
    if len(cameras) == 2 and cameras[0].source == cameras[1].source:
        first, second = cameras
        if first.live and {first.half, second.half} != {"left", "right"}:
            raise ValueError("two cameras can share a source only as half: left and half: right")
        if (first.size, first.fps, first.hardware_decode) != (
            second.size,
            second.fps,
            second.hardware_decode,
        ):
            raise ValueError("cameras that share a source need the same size, fps and hardware_decode")
    return cameras


class Config(Section):
    site: Name
    room: Name
    cameras: Annotated[list[CameraConfig], Field(min_length=1, max_length=2), AfterValidator(_workable)]
    state_dir: LocalPath = Path("/var/lib/classroom-edge")
    window_seconds: int = Field(60, ge=WINDOW_FLOOR_S, le=600)
    sample_rate: float = Field(5.0, ge=0.2, le=30)
    runtime: Annotated[Runtime, AnyCase] = "auto"
    site_model: LocalPath | None = None
    own_models: OwnModelsConfig | None = None
    counting: CountingConfig = CountingConfig()
    privacy: PrivacyConfig = PrivacyConfig()
    scores: list[Annotated[Score, AnyCase]] = Field(default_factory=list)
    measures: MeasuresConfig = MeasuresConfig()
    seat_grades: SeatGradesConfig = SeatGradesConfig()
    teaching_quality: QualityConfig = QualityConfig()
    publish: PublishConfig = PublishConfig()
    timetable: Timetable | None = None
    web: WebConfig | None = None
    trust_clock: bool = False
    mqtt: MqttConfig | None = None

    @field_validator("own_models")
    @classmethod
    def _one_or_the_other(cls, own: OwnModelsConfig | None, info: ValidationInfo) -> OwnModelsConfig | None:
        if own and info.data.get("site_model"):
            raise ValueError("takes the place of the shipped networks, which site_model adjusts; use one")
        return own

    @field_validator("publish")
    @classmethod
    def _only_what_is_computed(cls, publish: PublishConfig, info: ValidationInfo) -> PublishConfig:
        if off := [name for name in publish.scores if name not in info.data.get("scores", publish.scores)]:
            raise ValueError(f"{off[0]} is not computed, as the top-level scores does not list it")
        return publish

    @property
    def zone(self) -> tzinfo:
        return ZoneInfo(self.timetable.zone) if self.timetable else timezone.utc

    @property
    def reads_faces(self) -> bool:
        return bool({"expression", "concentration"} & set(self.scores))

    @property
    def engine_cache(self) -> Path:
        return self.state_dir / "engines"

    @property
    def version(self) -> str:
        """Changes with any setting that changes the counts, and with no address or secret."""
        sections = {"window_seconds", "sample_rate", "counting", "privacy", "measures", "teaching_quality"}
        paths = {"measures": {"actions_model"}, "teaching_quality": {"ratings"}}
        counted = self.model_dump_json(include=sections, exclude=paths)
        return hashlib.sha256(counted.encode()).hexdigest()[:8]
