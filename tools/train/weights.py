"""Each network's weights from its last finished run."""

from pathlib import Path
from typing import TypeVar

from safetensors.torch import load_file, save_file
from torch import nn

Network = TypeVar("Network", bound=nn.Module)


def weights_path(work: Path, kind: type[nn.Module]) -> Path:
    return work / f"{kind.__name__.lower()}.safetensors"


def trained(work: Path, kind: type[Network]) -> Network:
    network = kind()
    network.load_state_dict(load_file(weights_path(work, kind)))
    return network.eval()


def save(work: Path, network: nn.Module) -> None:
    tensors = {name: values.cpu().contiguous() for name, values in network.state_dict().items()}
    save_file(tensors, weights_path(work, type(network)))
