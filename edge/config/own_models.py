"""The settings for running a user's own YOLO models in place of the shipped networks."""

from typing import Annotated, Literal, get_args

from pydantic import Field, model_validator

from edge.config.section import AnyCase, LocalPath, Section

OwnClass = Literal[
    "look_up",
    "look_down",
    "turn",
    "hand_raised",
    "standing",
    "reading",
    "writing",
    "phone",
    "lying",
    "ignore",
]


class OwnModelsConfig(Section):
    behaviours: LocalPath
    classes: list[Annotated[OwnClass, AnyCase]] = Field(min_length=1, max_length=1000)  # in the model's order
    pose: LocalPath | None = None

    @model_validator(mode="after")
    def _sees_all_that_is_published(self) -> "OwnModelsConfig":
        seen = set(self.classes) | ({"look_down"} if {"reading", "writing"} & set(self.classes) else set())
        if lacking := [name for name in get_args(OwnClass)[:5] if name not in seen]:
            raise ValueError(
                f"classes lacks {', '.join(lacking)}, which would then be published as never happening"
            )
        return self
