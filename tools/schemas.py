"""python -m tools.schemas writes docs/schemas from the types. A test fails when they are out of date."""

import json
from pathlib import Path
from typing import Any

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


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for file_name, schema in schemas().items():
        (FOLDER / file_name).write_text(json.dumps(schema, indent=1) + "\n")
