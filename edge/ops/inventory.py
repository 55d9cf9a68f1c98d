"""What one config sees, keeps and sends, for a data-protection officer. The fields come from the types."""

from collections.abc import Iterator

from edge.capture.addresses import shown
from edge.config.types import Config
from edge.messages.types import COUNTED_FLOOR_S, KINDS, OPT_IN, SHARE_STEP, Teaching, topic_for
from edge.store.outbox import MAX_UNSENT
from edge.vision.names import BEHAVIOURS, DETAILS

_KEPT_FOR = {
    "engagement": "each seat's, in each window",
    "expression": "the class's seconds of each, in each window",
    "concentration": "the class's seconds of each expression, in each window",
    "seat_grades": "each seat's counts at 4 s steps",
}


def inventory(config: Config) -> Iterator[str]:
    days = config.privacy.keep_days
    yield "SEEN, in memory only"
    for camera in config.cameras:
        yield f"  {camera.name}: {camera.view} view, {shown(camera.source)}, masks: {len(camera.masks)}"
    when = "in timetabled lessons only" if config.timetable else "day and night, as there is no timetable"
    yield f"  Up to {config.sample_rate:g} pictures a second, {when}, unless paused. No sound."
    yield f"  For each person: head position, upper-body keypoints, and {', '.join(BEHAVIOURS)}."
    yield f"  Also {', '.join(DETAILS)}, and an embedding of the crop."
    yield "  From those: each pupil's activity and actions, and the teacher's place and actions."
    yield "  Each large face's expression." if config.reads_faces else "  No expression is read."
    yield f"  No face is recognised. Inferred scores: {', '.join(config.scores) or 'none'}."
    yield ""
    yield f"KEPT in {config.state_dir}, for {days} days"
    yield "  For each lesson and seat: time seated, time readable, and each behaviour's count and duration."
    yield "  For each window: unrounded room totals, and which seats were read and raised a hand."
    if config.timetable:
        yield "  For each lesson: the timetable's teacher, group and kind."
    yield "  For each window: the class's activities, S-T coding, and the teacher's time by place and action."
    for score, kept in _KEPT_FOR.items():
        if score in config.scores:
            yield f"  For {score}: {kept}."
    yield "  For each lesson: its page, without seats. For the last 3 s: each seat's state, for watch."
    yield f"  Where each seat lies in the picture, until {days} days after the last lesson."
    yield f"  A copy of each window and lesson message. Up to {MAX_UNSENT:,} unsent ones wait longer."
    yield "  The latest health report, and built engines. No picture, crop, keypoint or embedding."
    yield ""
    if mqtt := config.mqtt:
        yield "SENT to {}:{}, {} TLS".format(*mqtt.address, "with" if mqtt.uses_tls else "WITHOUT")
    else:
        yield "SENT nowhere; these are printed on standard output"
    for name, kind in KINDS.items():
        if mqtt or name in ("window", "lesson"):
            yield f"  {topic_for(config.site, config.room, name)}"
            yield f"    {', '.join(field for field in kind.model_fields if field not in OPT_IN)}"
    yield (
        f"  A {config.window_seconds} s window has figures only if {config.privacy.min_group} seated pupils"
        f" were read at once for {COUNTED_FLOOR_S:g} s of it."
    )
    yield f"  Shares go in steps of {SHARE_STEP}, and are never 0 or 1."
    if config.publish.scores:
        yield f"  Each lesson's class-level {', '.join(config.publish.scores)}."
    if config.publish.teaching:
        yield f"  ABOUT THE TEACHER, for each lesson: {', '.join(Teaching.model_fields)}."
    yield f"  Nothing is sent about a seat{'' if config.publish.teaching else ' or a teacher'}."
    if web := config.web:
        yield ""
        yield f"SERVED at {web.base_url}, {'with' if web.uses_tls else 'WITHOUT'} TLS"
        yield "  To a link's holder: that teacher's pages, whether the cameras are on, and a pause."
