"""The base of every config section, and the kinds of value that sections share."""

import ipaddress
import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def beside_config(path: Path, info: ValidationInfo) -> Path:
    """A relative path starts at the config file, so that it means the same under systemd."""
    return Path(info.context or "") / path.expanduser()


def _secret_path(path: Path, info: ValidationInfo) -> Path:
    """Under systemd, a credential of the same name comes first."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    return (
        Path(folder, path.name) if folder and Path(folder, path.name).exists() else beside_config(path, info)
    )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
Host = Annotated[str, Field(pattern=r"^[\w.:-]+$", max_length=253)]
LocalPath = Annotated[Path, AfterValidator(beside_config)]
SecretPath = Annotated[Path, AfterValidator(_secret_path)]
