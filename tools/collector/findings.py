"""What is wrong in the fleet."""

from collections.abc import Iterator
from datetime import datetime, timezone

from tools.collector.fleet import Fleet
from tools.collector.tables import Database

_GAPS = """
SELECT site, room, stream, before, seq, start_before FROM (
    SELECT site, room, stream, seq, lag(seq, 1, 0) OVER box AS before, lag(start) OVER box AS start_before
    FROM (SELECT site, room, stream, seq, start FROM {kind}s
          UNION SELECT site, room, stream, seq, start FROM recorded_{kind}s) AS received
    WINDOW box AS (PARTITION BY site, room, stream ORDER BY seq)
) AS steps WHERE seq > before + 1 ORDER BY site, room, stream, seq
"""
_RIVALS = """
SELECT a.site, a.room, a.stream, b.stream, a.last_heard_s, b.last_heard_s
FROM boxes a JOIN boxes b ON a.site = b.site AND a.room = b.room AND a.stream < b.stream
WHERE a.first_heard_s <= b.last_heard_s AND b.first_heard_s <= a.last_heard_s
"""


def findings(db: Database, fleet: Fleet, now_s: float) -> Iterator[str]:
    for kind in ("window", "lesson"):
        for site, room, stream, before, seq, start in db.read(_GAPS.format(kind=kind)):
            since = start.astimezone(timezone.utc).isoformat() if isinstance(start, datetime) else start
            remedy = f"replay --from {since}" if since else "replay"
            lacks = f"lacks {kind}s {before + 1} to {seq - 1}"
            yield f"gap       {site}/{room}: stream {stream} {lacks}; on the box, {remedy}"
    heard_s = {
        (site, room): last_s
        for site, room, last_s in db.read(
            "SELECT site, room, max(last_heard_s) FROM boxes GROUP BY site, room"
        )
    }
    for site, room in fleet.rooms:
        if (site, room) not in heard_s:
            yield f"silent    {site}/{room}: never heard from"
        elif (silent_s := now_s - heard_s[site, room]) > fleet.silent_after_s:
            yield f"silent    {site}/{room}: last heard {silent_s / 60:.0f} minutes ago"
    for site, room, first, second, *last_s in db.read(_RIVALS):
        if now_s - min(last_s) <= fleet.silent_after_s:
            yield f"two boxes {site}/{room}: streams {first} and {second} both claim this room"
    for site, room, reason, count in db.read("SELECT * FROM rejected ORDER BY site, room, reason"):
        yield f"rejected  {f'{site}/{room}' if site else 'other rooms'}: {count} messages, {reason}"
