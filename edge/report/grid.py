"""The live seat grid, as lines of at most 80 columns."""

from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text

from edge.lesson.summary import SeatSummary
from edge.report.seating import grids
from edge.store.status import WHY_CLOSED, Status

WIDTH = 80
_ROW_NAME = 4
_MARKS = {
    "hand_raised": ("H", "bold reverse green"),
    "standing": ("S", "bold reverse cyan"),
    "look_up": ("^", "blue"),
    "look_down": ("v", "yellow"),
    "turn": (">", "magenta"),
    "unreadable": ("?", "dim"),
    "away": (".", "dim"),
}
_KEY = "^ up   v down   > turned   H hand   S standing   ? unreadable   . not seen"
_COUNTED = ("hand_raised", "standing", "look_up", "look_down", "turn")


def _cell(state: str | None, seat: SeatSummary | None, width: int) -> list[Text]:
    def counts(names: Sequence[str]) -> str:
        return "/".join(
            "-" if not seat or seat.counts[name] is None else str(seat.counts[name]) for name in names
        )

    first = Text.assemble(_MARKS[state or "away"], " ", counts(_COUNTED[: 2 if width >= 8 else 1]))
    return [first, Text(counts(_COUNTED[2:]), "dim")] if width >= 12 else [first]


def _rows(
    rows: Mapping[int, list[str | None]], states: Mapping[str, str], seats: Mapping[str, SeatSummary]
) -> Iterator[Text]:
    columns = len(next(iter(rows.values())))
    width = min(max((WIDTH - _ROW_NAME) // columns, 6), 12)
    across = (WIDTH - _ROW_NAME) // width
    for first in range(0, columns, across):  # a very wide room goes on in a block below
        for row, labels in rows.items():
            cells = [
                _cell(states.get(label), seats.get(label), width) if label else []
                for label in labels[first : first + across]
            ]
            for line in range(1 + (width >= 12)):
                parts = [cell[line] if cell else Text() for cell in cells]
                for part in parts:
                    part.truncate(width, pad=True)
                yield Text.assemble(("" if line else f"R{row}").ljust(_ROW_NAME), *parts)
        yield Text(
            " " * _ROW_NAME
            + "".join(f"C{column + 1}".ljust(width) for column in range(columns)[first : first + across])
        )
    yield Text(
        "Counts: hands"
        + "/stands" * (width >= 8)
        + ", then up/down/turned" * (width >= 12)
        + ", up to the last full window",
        "dim",
    )


def seat_grid(status: Status, states: Mapping[str, str], seats: Sequence[SeatSummary]) -> list[Text]:
    health = status.health
    doing = (
        f"closed: {WHY_CLOSED[health.closed_for]}"
        if health.closed_for
        else f"{health.sample_rate} samples a second"
    )
    lines = [
        Text(f"{health.site}/{health.room}", "bold"),
        Text(f"{doing if status.running else 'NOT RUNNING'}; {health.runtime}; backlog {health.backlog}"),
        *(Text(f"camera {camera.name}: {camera.state}") for camera in health.cameras),
        Text(),
    ]
    by_label = {seat.label: seat for seat in seats}
    for camera, rows in grids(states.keys() | by_label.keys()).items():
        lines += [Text(camera, "bold")] * bool(camera) + list(_rows(rows, states, by_label))
    lines.append(
        Text(_KEY, "dim")
        if states or seats
        else Text("No seats yet. They show after a lesson's first window.")
    )
    for line in lines:
        line.truncate(WIDTH, overflow="ellipsis")
    return lines
