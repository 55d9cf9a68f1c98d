"""Training tiles for head detection: warped scenes, with more people pasted over them in crowds."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge.arrays import Floats, Image
from tools.train.batches import Batch, Mix, random_turn
from tools.train.scenes import DOUBT_SCORE, SURE_SCORE, Scene, with_head

_MOST_HEADS = 96
_MIRROR_AFTER_BATCHES = 50
_MASK_PX_PER_HEAD = 16
_BUST_CORNER = np.array([-1.5, -1.0])  # of a pasted person, in head sizes from the head's centre
_BUST_WH = np.array([3.0, 3.5])
_PROBES = np.array([(x, y) for x in (-0.28, 0, 0.28) for y in (-0.35, 0, 0.3)])


def _bust_mask(torso_heads: float) -> Floats:
    def at(x: float, y: float) -> tuple[int, int]:
        return round((x - _BUST_CORNER[0]) * _MASK_PX_PER_HEAD), round(
            (y - _BUST_CORNER[1]) * _MASK_PX_PER_HEAD
        )

    mask = np.zeros((_BUST_WH[::-1] * _MASK_PX_PER_HEAD).astype(int), np.float32)
    cv2.ellipse(mask, at(0, 0), (8, 10), 0, 0, 360, (1,), -1)
    torso = [
        at(-0.3, 0.4),
        at(0.3, 0.4),
        at(1, 0.8),
        at(1.15, torso_heads),
        at(-1.15, torso_heads),
        at(-1, 0.8),
    ]
    cv2.fillConvexPoly(mask, np.array(torso), (1,))
    return np.asarray(cv2.GaussianBlur(mask, (0, 0), 0.9), np.float32)


_BUSTS = [_bust_mask(torso_heads) for torso_heads in (1.0, 1.4, 1.8, 2.3)]


class _Canvas:
    """A tile in the making. Each pixel remembers its layer, so that covered heads lose their label."""

    def __init__(self, side_px: int, rng: np.random.Generator) -> None:
        self.image: Image = np.full((side_px, side_px, 3), rng.integers(0, 200), np.uint8)
        self.known = np.ones((side_px, side_px), np.uint8)
        self._layer_at = np.zeros((side_px, side_px), np.uint8)
        self._heads: list[Floats] = [np.empty((0, 5))]

    def paste(
        self,
        scene: Scene,
        turn: Floats,
        source_xy: Floats,
        tile_xy: Floats,
        box: Floats,
        mask: Floats | None = None,
    ) -> None:
        """Lay `scene` over `box` of the tile, so that `source_xy` lands on `tile_xy`."""
        left, top, right, bottom = box.round().astype(int)
        (x0, y0), (x1, y1) = np.clip([(left, top), (right, bottom)], 0, len(self.image))
        if x1 <= x0 or y1 <= y0:
            return
        scale = abs(turn[0, 0] * turn[1, 1] - turn[0, 1] * turn[1, 0]) ** 0.5
        source, factor = scene.picture.shrunk(1.3 / scale)
        shift = tile_xy - turn @ source_xy
        warp = np.column_stack([turn * factor, shift + turn.sum(1) * factor / 2 - 0.5 - (x0, y0)])
        region, layer = np.s_[y0:y1, x0:x1], len(self._heads)
        patch = cv2.warpAffine(source, warp, (x1 - x0, y1 - y0), borderValue=self.image[y0, x0].tolist())
        if mask is None:
            self.image[region], self._layer_at[region] = patch, layer
        else:
            alpha = cv2.resize(mask, (right - left, bottom - top))[
                y0 - top : y1 - top, x0 - left : x1 - left
            ].copy()
            self.image[region] = cv2.blendLinear(patch, self.image[region], alpha, 1 - alpha)
            self._layer_at[region][alpha > 0.5] = layer
        heads, scores = scene.people["head"], scene.people["score"]
        moved = np.column_stack(
            [heads[:, :2] @ turn.T + shift, heads[:, 2] * scale, scores, np.full(len(heads), layer)]
        )
        self._heads.append(moved[(scores >= DOUBT_SCORE) & np.isfinite(heads[:, 0])])
        self.known[region] &= scene.complete
        for x, y, x_end, y_end in scene.people["body"][np.isnan(heads[:, 0])]:
            corners = np.array([(x, y), (x_end, y), (x_end, y_end), (x, y_end)]) @ turn.T + shift
            cv2.fillConvexPoly(self.known, corners.astype(np.int32), (0,))

    def heads(self, smallest_px: float) -> Floats:
        """Rows of x, y, size and 1 for a head or 0 for a doubtful one, padded with -1."""
        heads = np.vstack(self._heads)
        probes = np.floor(heads[:, None, :2] + _PROBES * heads[:, 2, None, None]).astype(int)
        inside = ((probes >= 0) & (probes < len(self.image))).all(2)
        x, y = probes.clip(0, len(self.image) - 1).transpose(2, 0, 1)
        shown = (inside & (self._layer_at[y, x] == heads[:, 4:])).sum(1)
        heads[:, 3] = (shown >= 4) & inside[:, 4] & (heads[:, 3] >= SURE_SCORE) & (heads[:, 2] >= smallest_px)
        heads = heads[shown > 0, :4]
        for x, y, size, _ in heads[_MOST_HEADS:]:
            cv2.circle(self.known, (int(x), int(y)), int(size), (0,), -1)
        padded = np.tile(np.array([0, 0, 1, -1], np.float32), (_MOST_HEADS, 1))
        padded[: len(heads)] = heads[:_MOST_HEADS]
        return padded


@dataclass
class Tiles:
    mix: Mix[Scene]
    side_px: int
    cell_px: int
    head_px: tuple[float, ...]  # quantiles of the head sizes to train on
    pasted: Mix[Scene] | None = None  # where to take more people from

    def __call__(self, rng: np.random.Generator) -> dict[str, Image]:
        canvas = _Canvas(self.side_px, rng)
        self._scene(canvas, self.mix.pick(rng), self._size_px(rng), rng, backdrop=True)
        if self.pasted is not None:
            style = rng.random()
            if style < 0.25:
                self._crowd(canvas, self.pasted, rng)
            elif style < 0.65:
                for _ in range(rng.integers(1, 5)):
                    self._scene(canvas, self.pasted.pick(rng), self._size_px(rng), rng, backdrop=False)
        heads = canvas.heads(0.8 * self.head_px[0])
        middle = self.cell_px // 2
        return {
            "pixels": canvas.image,
            "heads": heads,
            "known": canvas.known[middle :: self.cell_px, middle :: self.cell_px],
        }

    def _size_px(self, rng: np.random.Generator) -> float:
        return float(np.interp(rng.random(), np.linspace(0, 1, len(self.head_px)), self.head_px))

    def _scene(
        self, canvas: _Canvas, scene: Scene, size_px: float, rng: np.random.Generator, backdrop: bool
    ) -> None:
        extent = np.array(scene.picture.image.shape[1::-1])
        # False heads are anchors too, so that what fooled a network comes round again.
        anchors = scene.people["head"][np.isfinite(scene.people["head"][:, 0])]
        anchor = (
            anchors[rng.integers(len(anchors))]
            if len(anchors)
            else np.array([*extent / 2, extent.max() / 15])
        )
        source_xy = anchor[:2] if rng.random() < 0.8 or not backdrop else rng.random(2) * extent
        scale = min(size_px / anchor[2], self.head_px[0] / 5)
        tile_xy = rng.uniform(0.1, 0.9, 2) * self.side_px
        box = np.array([0, 0, self.side_px, self.side_px])
        if backdrop:  # fills the tile, as blank pixels teach nothing
            scale = max(scale, 0.9 * self.side_px / extent.min())
            tile_xy = np.minimum(
                np.maximum(tile_xy, self.side_px - (extent - source_xy) * scale), source_xy * scale
            )
        else:
            reach = np.minimum([source_xy * scale, (extent - source_xy) * scale], rng.uniform(2, 4) * size_px)
            box = np.concatenate([tile_xy - reach[0], tile_xy + reach[1]])
        canvas.paste(scene, random_turn(rng) * scale, source_xy, tile_xy, box)

    def _crowd(self, canvas: _Canvas, pasted: Mix[Scene], rng: np.random.Generator) -> None:
        """Rows of people, back to front, each hiding part of those behind."""
        size_px, count = min(self._size_px(rng), self._size_px(rng)), rng.integers(5, 20)
        spread = np.array([1.1, 0.5]) * np.sqrt(count) * size_px * rng.uniform(0.7, 1.4)
        places = rng.uniform(0.2, 0.8, 2) * self.side_px + rng.uniform(-1, 1, (count, 2)) * spread
        taken = np.empty((0, 2))
        for tile_xy in places[places[:, 1].argsort()]:
            scene = pasted.pick(rng)
            people = with_head(scene.people)
            if not len(people) or (np.hypot(*(taken - tile_xy).T) < 0.6 * size_px).any():
                continue
            taken = np.vstack([taken, tile_xy])
            head, size = people["head"][rng.integers(len(people))], size_px * rng.uniform(0.85, 1.15)
            # Some cut-outs hold nobody, or the outline alone would give a head away.
            source_xy = head[:2] if rng.random() < 0.8 else rng.random(2) * scene.picture.image.shape[1::-1]
            box = np.tile(tile_xy, 2) + np.concatenate([_BUST_CORNER, _BUST_CORNER + _BUST_WH]) * size
            canvas.paste(
                scene,
                random_turn(rng) * size / head[2],
                source_xy,
                tile_xy,
                box,
                _BUSTS[rng.integers(len(_BUSTS))],
            )

    def with_mirrors(self, source: Iterator[Batch]) -> Iterator[Batch]:
        """Each batch, and a little later its mirror image. A GPU outruns the making of tiles."""
        waiting: deque[Batch] = deque()
        for batch in source:
            yield batch
            heads = batch["heads"].clone()
            heads[..., 0] = self.side_px - heads[..., 0]
            waiting.append({name: batch[name].flip(2) for name in ("pixels", "known")} | {"heads": heads})
            if len(waiting) > _MIRROR_AFTER_BATCHES:
                yield waiting.popleft()

    def loss(self, head_map: Tensor, batch: Batch) -> dict[str, Tensor]:
        """Focal loss in which each head counts once whatever its size, and its place and size."""
        cells = torch.arange(head_map.shape[-1], device=head_map.device) + 0.5
        x, y, size = (batch["heads"][..., :3] / self.cell_px)[..., None, None].unbind(2)
        kind = batch["heads"][..., 3]
        apart = (x - cells).square() + (y - cells[:, None]).square()
        # Distance is in radii of a head's core, which always holds at least one cell.
        core = (0.13 * size).clamp(min=0.72)
        radii, nearest = (apart / core.square() + 1e6 * (kind < 0)[..., None, None]).min(1)
        x, y, size, kind = (
            field.flatten(1).gather(1, nearest.flatten(1)).view_as(nearest) for field in (x, y, size, kind)
        )
        positive = ((radii <= 1) & (kind == 1)).float()
        cells_in_core = torch.zeros_like(batch["heads"][..., 0]).scatter_add_(
            1, nearest.flatten(1), positive.flatten(1)
        )
        share = positive / cells_in_core.gather(1, nearest.flatten(1)).view_as(nearest).clamp(min=1)
        on_head = radii * (0.13 * size).clamp(min=0.72).square() < (0.55 * size).square()
        known = torch.where(on_head, kind == 1, batch["known"] > 0)
        negative = (radii > 1) * known * (1 - torch.exp(-radii / 2.5)) ** 4

        logit, count = head_map[:, 0], share.sum().clamp(min=1)
        chance = logit.sigmoid()
        found = share * (1 - chance).square() * functional.softplus(
            -logit
        ) + negative * chance.square() * functional.softplus(logit)
        offset = (head_map[:, 1] - (x - cells)).abs() + (head_map[:, 2] - (y - cells[:, None])).abs()
        place = share * (2 * offset / size + (head_map[:, 3] - size.log()).abs())
        return {"found": found.sum() / count, "place": place.sum() / count}
