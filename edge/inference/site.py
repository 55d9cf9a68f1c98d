"""What a site has taught the shipped networks: linear heads, and INT8 ranges. Both are plain JSON."""

from functools import cached_property
from pathlib import Path
from typing import Annotated

import numpy as np
from onnx import ModelProto, TensorProto, helper
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edge.arrays import Floats
from edge.errors import InputError
from edge.inference.manifest import Manifest, NetworkEntry

FILE_NAME = "site-model.json"
EMBEDDING, GEOMETRY, PLACE_WAVES = 256, 7, 128
PARTS = 128 * 4 * 4  # channels, and cells around the head
FEATURES = EMBEDDING + GEOMETRY + 2 * PLACE_WAVES + PARTS
_PARTS_TENSOR = "/pose/trunk/stages.2/stages.2.1/Relu_1_output_0"


class LinearHead(BaseModel):
    """The new logit is `keep` times the shipped one, plus the weights on the features, plus `bias`."""

    model_config = ConfigDict(allow_inf_nan=False)
    keep: float
    weights: Annotated[list[float], Field(min_length=FEATURES - PARTS, max_length=FEATURES - PARTS)]
    parts_weights: Annotated[list[float], Field(min_length=PARTS, max_length=PARTS)] = [0.0] * PARTS
    bias: float

    @cached_property
    def all_weights(self) -> Floats:
        return np.array(self.weights + self.parts_weights, np.float32)


class _Stamp(BaseModel):
    made_for: str  # the shipped manifest's version


class SiteModel(_Stamp):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")
    heads: dict[str, LinearHead] = {}  # by behaviour
    ranges: dict[str, dict[str, tuple[float, float]]] = {}  # by network

    def applied_to(self, manifest: Manifest) -> Manifest:
        networks = {
            name: NetworkEntry(sha256=entry.sha256, ranges=entry.ranges | self.ranges.get(name, {}))
            for name, entry in manifest.networks.items()
        }
        return manifest.model_copy(update={"networks": networks})


def with_parts(pose: ModelProto) -> ModelProto:
    """Adds the trunk's middle map as an output. It keeps much that the embedding has learned to drop."""
    copy = ModelProto()
    copy.CopyFrom(pose)
    copy.graph.node.append(helper.make_node("Identity", [_PARTS_TENSOR], ["parts"], "parts"))
    copy.graph.output.append(
        helper.make_tensor_value_info("parts", TensorProto.FLOAT16, ("people", "channels", "rows", "columns"))
    )
    return copy


def load_site_model(folder: Path, manifest: Manifest) -> SiteModel:
    path = folder / FILE_NAME
    try:
        text = path.read_bytes()
        made_for = _Stamp.model_validate_json(text).made_for  # first, as other weights have other features
        if made_for != manifest.version:
            raise InputError(
                f"{path}: was made for weights {made_for}, and these are {manifest.version};"
                " make it again in an empty folder"
            )
        return SiteModel.model_validate_json(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValidationError:
        raise InputError(f"{path}: not a site model from adapt fit or engines calibrate") from None


def site_model_to_extend(folder: Path, manifest: Manifest) -> SiteModel:
    return (
        load_site_model(folder, manifest)
        if (folder / FILE_NAME).exists()
        else SiteModel(made_for=manifest.version)
    )


def save_site_model(folder: Path, site: SiteModel) -> None:
    (folder / FILE_NAME).write_text(site.model_dump_json() + "\n", encoding="utf-8")
