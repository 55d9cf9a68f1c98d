"""The two shipped networks: narrowed ResNet-18 trunks, with plain convolutions and ReLU throughout.

Both take uint8 BGR pixels as (batch, height, width, 3).
"""

from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from edge.inference.site import EMBEDDING
from edge.vision.crops import CROP_WH, HEAD_AT_PX
from edge.vision.names import CLASSES, EXPRESSIONS, KEYPOINTS

WIDTHS = (32, 64, 128, 192)
_PIXEL_SPREAD = 58.0
_HEAD_PX = 31.0  # in a crop


def conv_unit(inputs: int, outputs: int, kernel: int | tuple[int, int], padding: int = 0) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=padding, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        skip = [nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)]
        self.downsample = nn.Sequential(*(skip if stride > 1 else []))

    def forward(self, x: Tensor) -> Tensor:
        return (self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())) + self.downsample(x)).relu_()


class Trunk(nn.Module):
    """Features at strides 4, 8, 16 and 32."""

    def __init__(self, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, widths[0], 7, 2, 3, bias=False), nn.BatchNorm2d(widths[0])
        self.stages = nn.ModuleList(
            nn.Sequential(Block(inputs, outputs, 2 if index else 1), Block(outputs, outputs, 1))
            for index, (inputs, outputs) in enumerate(pairwise((widths[0], *widths)))
        )
        self.pixel_scale = 1 / _PIXEL_SPREAD

    def fold_pixel_scale(self) -> None:
        """For export: the first convolution then reads raw pixels, which are already quantised."""
        self.conv1.weight.data *= self.pixel_scale
        self.pixel_scale = 1

    def forward(self, pixels: Tensor) -> list[Tensor]:
        x = pixels.float().permute(0, 3, 1, 2)
        x = x if self.pixel_scale == 1 else x * self.pixel_scale
        x = functional.max_pool2d(self.bn1(self.conv1(x)).relu_(), 3, 2, 1)
        features = []
        for stage in self.stages:
            x = stage(x)
            features.append(x)
        return features

    @torch.no_grad()
    def start_from(self, resnet18: Path) -> None:
        """Take the strongest channels of ImageNet's ResNet-18."""
        wide = load_file(resnet18)

        def strongest(norms: list[str], count: int) -> Tensor:
            strength = sum(
                wide[f"{norm}.weight"].abs() + wide[f"{norm}.bias"].clamp(-1, 1) / 2 for norm in norms
            )
            return torch.topk(strength, count).indices

        def take(
            conv: nn.Module, norm: nn.Module, names: tuple[str, str], inputs: Tensor, outputs: Tensor
        ) -> None:
            conv.weight.copy_(wide[f"{names[0]}.weight"][outputs][:, inputs])
            norm.weight.copy_(wide[f"{names[1]}.weight"][outputs])
            norm.bias.copy_(wide[f"{names[1]}.bias"][outputs])

        stream = strongest(["bn1"], self.conv1.out_channels)
        take(self.conv1, self.bn1, ("conv1", "bn1"), torch.tensor([2, 1, 0]), stream)
        for layer, stage in enumerate(self.stages, 1):
            for index, block in enumerate(stage):
                name, width, inputs = f"layer{layer}.{index}", block.conv1.out_channels, stream
                if len(block.downsample):
                    stream = strongest([f"{name}.downsample.1", f"{name}.bn2", f"layer{layer}.1.bn2"], width)
                    take(
                        block.downsample[0],
                        block.downsample[1],
                        (f"{name}.downsample.0", f"{name}.downsample.1"),
                        inputs,
                        stream,
                    )
                inner = strongest([f"{name}.bn1"], width)
                take(block.conv1, block.bn1, (f"{name}.conv1", f"{name}.bn1"), inputs, inner)
                take(block.conv2, block.bn2, (f"{name}.conv2", f"{name}.bn2"), inner, stream)
        # Behind a norm a weight's size only slows learning, and ImageNet's long schedule left them large.
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                module.weight /= module.weight.flatten(1).norm(dim=1).mean()


class Merge(nn.Module):
    """Brings coarse features to the next finer stride."""

    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.narrow, self.mix = conv_unit(coarse, fine, 1), conv_unit(fine, fine, 3, 1)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(functional.interpolate(self.narrow(coarse), scale_factor=2.0) + fine)


def head_map(inputs: int) -> nn.Conv2d:
    """Per cell: a head's logit, its centre from the cell's in cells, and the log of its size in cells."""
    conv = nn.Conv2d(inputs, 4, 1)
    conv.weight.data *= 0.1
    conv.bias.data = torch.tensor([-4.0, 0, 0, 1.5])
    return conv


class Detect(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(WIDTHS)
        self.merges = nn.ModuleList(Merge(*pair) for pair in pairwise(WIDTHS[::-1]))
        self.out = head_map(WIDTHS[0])

    def forward(self, image: Tensor) -> Tensor:
        *finer, x = self.trunk(image)
        for merge, fine in zip(self.merges, finer[::-1], strict=True):
            x = merge(x, fine)
        with torch.autocast(x.device.type, enabled=False):
            return self.out(x.float())


class Readout(nn.Module):
    """The pose outputs, from a grid of features over the crop and one vector for the whole person."""

    def __init__(self, channels: int, cell_px: int) -> None:
        super().__init__()
        points = len(KEYPOINTS)
        self.heat = nn.Conv2d(channels, points, 1)
        self.split = [4, points, len(CLASSES)]
        self.linear = nn.Linear(EMBEDDING, sum(self.split))
        # Where the joints lie carries between rooms better than how they look.
        self.geometry = nn.Sequential(nn.Linear(3 * points, 96), nn.ReLU(), nn.Linear(96, len(CLASSES)))
        xs, ys = ((torch.arange(side // cell_px) + 0.5) * cell_px for side in CROP_WH)
        self.register_buffer("cells_px", torch.cartesian_prod(ys, xs).flip(1), persistent=False)
        spreads_px = torch.tensor([[4.0]] * 5 + [[20.0]] * (points - 5))  # a face's points move little
        self.register_buffer("spreads_px", spreads_px, persistent=False)

    def forward(self, grid: Tensor, embedding: Tensor) -> dict[str, Tensor]:
        with torch.autocast(grid.device.type, enabled=False):
            heat = self.heat(grid.float()).flatten(2)
            points_px = heat.softmax(2) @ self.cells_px
            head, visible, classes = self.linear(embedding.float()).split(self.split, 1)
            from_head_px = points_px - HEAD_AT_PX - _HEAD_PX * head[:, None, 1:3]
            layout = torch.cat([(from_head_px / self.spreads_px).flatten(1), visible.sigmoid()], 1).detach()
            by_layout = self.geometry(layout)
            return {
                "head": head,  # a person's logit, then the head's offset and log size in head sizes
                "keypoints": points_px,
                "visible": visible,
                "classes": classes + by_layout,
                "embedding": embedding,
                "heat": heat,
                "by_look": classes,
                "by_layout": by_layout,
            }


class Pose(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        _, fine, middle, coarse = WIDTHS
        self.trunk = Trunk(WIDTHS)
        self.whole = conv_unit(
            coarse, EMBEDDING, (4, 3)
        )  # not pooled: whose arm it is depends on where it is
        self.context = conv_unit(EMBEDDING, middle, 1)
        self.limbs = Block(middle, middle, 1)  # traces an arm from the shoulder that the context names
        self.merge = Merge(middle, fine)
        self.readout = Readout(fine, 8)

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        _, fine, middle, coarse = self.trunk(crops)
        whole = self.whole(coarse)
        return self.readout(self.merge(self.limbs(middle + self.context(whole)), fine), whole.flatten(1))


class Expression(nn.Module):
    """Reads 48 px grey faces, which are too small for the trunk's early strides."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 32, 3, 1, 1, bias=False), nn.BatchNorm2d(32)
        self.blocks = nn.Sequential(
            Block(32, 64, 2), Block(64, 64, 1), Block(64, 128, 2), Block(128, 128, 1), Block(128, 192, 2)
        )
        self.last = conv_unit(192, 256, 3)
        self.linear = nn.Linear(256, len(EXPRESSIONS))

    def forward(self, faces: Tensor) -> Tensor:
        x = self.bn1(self.conv1(faces.float().permute(0, 3, 1, 2))).relu_()
        x = self.last(self.blocks(x)).mean((2, 3))
        return self.linear(functional.dropout(x, 0.3, self.training))
