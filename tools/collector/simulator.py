"""Made-up messages, to try a server before any box is mounted."""

import random
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from edge.messages.types import Episodes, Shares, Source, WindowMessage, WindowState

SIMULATED = "00000000"  # as the model and the config, so that these rows are easy to tell and delete
_STATES: dict[WindowState, float] = {"observed": 0.9, "suppressed": 0.07, "unobserved": 0.03}


def simulate(
    rooms: Sequence[tuple[str, str]], windows: int, source: Source, end: datetime, rng: random.Random
) -> Iterator[WindowMessage]:
    """`windows` minutes from every room, in order of time."""
    streams = [f"{rng.getrandbits(32):08x}" for _ in rooms]
    for seq in range(1, windows + 1):
        for (site, room), stream in zip(rooms, streams, strict=True):
            (state,) = rng.choices(list(_STATES), list(_STATES.values()))
            observed, up = state == "observed", rng.randint(4, 16)
            yield WindowMessage(
                site=site,
                room=room,
                model=SIMULATED,
                config=SIMULATED,
                id=f"{stream}:{seq}",
                seq=seq,
                source=source,
                start=end - timedelta(minutes=windows - seq + 1),
                seconds=60,
                clock_trusted=source == "live",
                state=state,
                coverage=0.2 if state == "unobserved" else 1.0,
                partial=False,
                sample_rate=5.0,
                people=rng.randint(22, 30) if observed else None,
                read_share=0.95 if observed else None,
                shares=Shares(look_up=up / 20, look_down=(18 - up) / 20, turn=0.1) if observed else None,
                episodes=Episodes(hand_raised=rng.randint(0, 9), standing=rng.randint(0, 1))
                if observed
                else None,
            )
