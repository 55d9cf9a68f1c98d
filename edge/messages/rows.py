"""Window and lesson messages as flat rows, for spreadsheets and SQL."""

from typing import Any

from edge.messages.types import Closed, Episodes, LessonMessage, Scores, Shares, Teaching, WindowMessage

_NESTED: dict[str, type[Closed]] = {
    "shares": Shares,
    "episodes": Episodes,
    "teaching": Teaching,
    "scores": Scores,
}


def columns_of(kind: type[WindowMessage | LessonMessage]) -> list[str]:
    names = (name for name in kind.model_fields if name != "type")
    return [
        column for name in names for column in (_NESTED[name].model_fields if name in _NESTED else [name])
    ]


def row_of(message: WindowMessage | LessonMessage) -> dict[str, Any]:
    """A figure that the message lacks is None."""
    fields = message.model_dump(mode="json")
    for name in _NESTED:
        fields |= fields.get(name) or {}
    return {column: fields.get(column) for column in columns_of(type(message))}
