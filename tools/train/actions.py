"""python -m tools.train.actions trains the temporal network, on JHMDB or on a folder of clips."""

import argparse
import io
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from edge.behaviour.clips import FEATURES, POSE_FEATURES
from edge.errors import InputError
from edge.inference.temporal import Temporal
from tools.train.clip_sets import Clips, folder_clips, jhmdb_clips

_WIDTH, _STEPS, _BATCH = 64, 1500, 128
_MIRRORED_POINTS = [0, 2, 1, 4, 3, 6, 5]


class Network(nn.Module):
    def __init__(self, classes: int, used: Tensor) -> None:
        super().__init__()
        self.register_buffer("used", used[:, None])  # what the training set lacks must not sway it later
        self.steps = nn.Sequential(
            *(nn.Conv1d(FEATURES, _WIDTH, 3), nn.BatchNorm1d(_WIDTH), nn.ReLU()),
            *(nn.Conv1d(_WIDTH, _WIDTH, 3, dilation=2), nn.BatchNorm1d(_WIDTH), nn.ReLU()),
        )
        self.out = nn.Sequential(nn.Dropout(0.3), nn.Linear(2 * _WIDTH, classes))

    def forward(self, features: Tensor) -> Tensor:
        x = self.steps(features * self.used)
        return self.out(torch.cat([x.mean(2), x.amax(2)], 1))


def _jittered(features: Tensor) -> Tensor:
    """Mirrored half the time, stretched, and as noisy as the pose engine's keypoints."""
    points, travel = (
        features[:, :POSE_FEATURES].unflatten(1, (-1, 2)),
        features[:, None, POSE_FEATURES:][:, :, :2],
    )
    mirror = torch.rand(len(points), 1, 1, 1) < 0.5
    points = torch.cat([torch.where(mirror, points[:, _MIRRORED_POINTS], points), travel], 1)
    points[:, :, :1] *= torch.where(mirror, -1, 1)
    points = points * (1 + 0.12 * torch.randn(len(points), 1, 2, 1)) + 0.08 * torch.randn_like(points)
    return torch.cat([points.flatten(1, 2), features[:, POSE_FEATURES + 2 :]], 1)


def train(clips: Clips) -> onnx.ModelProto:
    torch.manual_seed(0)
    names, codes = np.unique(clips.names, return_inverse=True)
    features, truths = torch.from_numpy(clips.features), torch.from_numpy(codes)
    network = Network(len(names), (features.std((0, 2)) > 1e-6).float())
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=_STEPS)
    evenly = 1 / truths.bincount()[truths]
    for _ in range(_STEPS):
        rows = torch.multinomial(evenly, _BATCH, replacement=True)
        functional.cross_entropy(network(_jittered(features[rows])), truths[rows]).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    file = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        (features[:2],),
        file,
        input_names=["clips"],
        output_names=["actions"],
        dynamic_axes={"clips": {0: "count"}, "actions": {0: "count"}},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    model.ir_version = 8
    onnx.helper.set_model_props(model, {"actions": ",".join(names)})
    return model


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.train.actions")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--clips", type=Path, help="a folder with one folder of videos for each action")
    source.add_argument("--data", type=Path, help="the folder of data sets, for JHMDB")
    parser.add_argument("--out", type=Path, required=True, help="the ONNX file to write")
    args = parser.parse_args()
    try:
        training, test = folder_clips(args.clips) if args.clips else jhmdb_clips(args.data)
    except (InputError, OSError) as error:
        parser.exit(2, f"error: {error}\n")
    model = train(training)
    args.out.write_bytes(model.SerializeToString())
    network = Temporal(model)
    said = np.array(network.classes)[network.run(test.features).argmax(1)]
    print(f"Right on {(said == test.names).mean():.1%} of {len(said)} held-out clips")
    for name in np.unique(test.names):
        hits = ((said == name) & (test.names == name)).sum()
        truths, wrong = (test.names == name).sum(), (said == name).sum() - hits
        print(f"  {name}: found {hits} of {truths}, and {wrong} wrongly")


if __name__ == "__main__":
    main()
