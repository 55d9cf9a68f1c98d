"""What a site has taught the shipped networks: linear heads, and INT8 ranges. Both are plain JSON."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edge.errors import InputError
from edge.inference.manifest import Manifest, NetworkEntry

FILE_NAME = "site-model.json"
EMBEDDING, GEOMETRY, PLACE_WAVES = 256, 7, 128
FEATURES = EMBEDDING + GEOMETRY + 2 * PLACE_WAVES


class LinearHead(BaseModel):
    """The new logit is `keep` times the shipped one, plus `weights` on the features, plus `bias`."""

    model_config = ConfigDict(allow_inf_nan=False)
    keep: float
    weights: Annotated[list[float], Field(min_length=FEATURES, max_length=FEATURES)]
    bias: float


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
