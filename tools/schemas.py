"""python -m tools.schemas writes docs/schemas from the types. A test fails when they are out of date."""

import json
from pathlib import Path
from typing import Any

from edge.config.types import Config
from edge.messages.types import KINDS

FOLDER = Path(__file__).parents[1] / "docs/schemas/v1"
_DRAFT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def schemas() -> dict[str, dict[str, Any]]:
    return {
        f"{name}.json": _DRAFT
        | {"$id": f"urn:classroom-edge:v1:{name}"}
        | kind.model_json_schema(mode="serialization")
        for name, kind in KINDS.items()
    }


def config_schema() -> dict[str, Any]:
    """For editors. A room's file may leave any setting to the file that it includes."""
    schema: dict[str, Any] = _DRAFT | Config.model_json_schema()
    schema["properties"]["include"] = {"type": "string"}
    for section in (schema, schema["$defs"]["MqttConfig"], schema["$defs"]["Timetable"]):
        del section["required"]
    # The loader reads these from text, in more forms than their types say.
    for section, names in {"Entry": ("days", "start", "end"), "Closure": ("from", "to")}.items():
        schema["$defs"][section]["properties"] |= {name: {} for name in names}
    schema["properties"]["room"]["type"] = ["string", "number", "boolean"]
    return schema


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for file_name, schema in schemas().items():
        (FOLDER / file_name).write_text(json.dumps(schema, indent=1) + "\n")
    (FOLDER.parent / "config.json").write_text(json.dumps(config_schema(), indent=1) + "\n")
