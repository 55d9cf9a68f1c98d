"""What one config sees, keeps and sends, for a data-protection officer. The fields come from the types."""

from collections.abc import Iterator

from edge.capture.addresses import shown
from edge.config.types import Config
from edge.messages.types import COUNTED_FLOOR_S, KINDS, SHARE_STEP, topic_for
from edge.store.outbox import MAX_UNSENT
from edge.vision.names import BEHAVIOURS, DETAILS


def inventory(config: Config) -> Iterator[str]:
    days = config.privacy.keep_days
    yield "SEEN, in memory only"
    for camera in config.cameras:
        yield f"  {camera.name}: {camera.view} view, {shown(camera.source)}, masks: {len(camera.masks)}"
    when = "in timetabled lessons only" if config.timetable else "day and night, as there is no timetable"
    yield f"  Up to {config.sample_rate:g} pictures a second, {when}, unless paused. No sound."
    yield f"  For each person: head position, upper-body keypoints, and {', '.join(BEHAVIOURS)}."
    yield f"  Output by the network, but unused: an embedding, {', '.join(DETAILS)}."
    yield "  No face is recognised, and no emotion, engagement or grade is computed."
    yield ""
    yield f"KEPT in {config.state_dir}, for {days} days"
    yield "  For each lesson and seat: time seated, time readable, and each behaviour's count and duration."
    yield "  For each window: unrounded room totals, and which seats were read and raised a hand."
    if config.timetable:
        yield "  For each lesson: the timetable's teacher, group and kind."
    if any(camera.view == "teacher" for camera in config.cameras):
        yield "  For each window: how long someone was on their feet in the teacher view."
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
            yield f"    {', '.join(kind.model_fields)}"
    yield (
        f"  A {config.window_seconds} s window has figures only if {config.privacy.min_group} seated pupils"
        f" were read at once for {COUNTED_FLOOR_S:g} s of it."
    )
    yield f"  Shares go in steps of {SHARE_STEP}, and are never 0 or 1."
    yield "  Nothing is sent about a seat or a teacher."
