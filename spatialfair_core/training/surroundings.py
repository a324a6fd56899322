"""A correction's features: a base model's probabilities, averaged around each pixel.

An image is read in strips and worked on in tiles. Both carry a halo, so no seam shows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from spatialfair_core.data.observations import MASKED, Observations
from spatialfair_core.geometry.frame import TILE_SIZE, Frame, mesh
from spatialfair_core.io.imagery import Imagery, has_data
from spatialfair_core.training.correction import (
    DILATIONS,
    Correction,
    field_coordinates,
    interpolate,
)
from spatialfair_core.training.devices import CPU, device_of, single_threaded
from spatialfair_core.training.networks import Model, likeliest, prediction_batch
from spatialfair_core.workers import parallel_map

HALO = sum(DILATIONS)

_MESH = 65
_TILE_VALUES = {True: 3_000_000, False: 50_000_000}  # on the CPU, and on a GPU
_ELSEWHERE = 1e3


@dataclass(frozen=True, eq=False)
class Surroundings:
    """A model and its correction, on one image. `places` is from `place_mesh`."""

    model: Model
    correction: Correction
    imagery: Imagery
    places: Tensor

    def row_ranges(self) -> list[slice]:
        """Taller than the halo, however many bands there are."""
        height, usual = self.imagery.frame.height, self.imagery.row_ranges()[0].stop
        step = int(np.clip(usual, 2 * HALO, TILE_SIZE))
        return [slice(top, min(top + step, height)) for top in range(0, height, step)]

    def features_at(self, labels: Observations) -> Tensor:
        """The features of flat observations, in any order."""
        found = torch.empty(len(labels), self.correction.width, device=device_of(self.correction))
        for _ in parallel_map(partial(self._fill, found, labels), self.row_ranges()):
            pass
        return found

    def map_strip(self, rows: slice) -> np.ndarray:
        """(2, rows, width) classes: the base model's and the corrected ones."""
        classes = np.full((2, rows.stop - rows.start, self.imagery.frame.width), MASKED, np.uint8)
        strip, top = self._read(rows)
        with single_threaded(), torch.inference_mode():
            for cols in self._column_ranges():
                own = strip[:, rows.start - top : rows.stop - top, cols]
                down, across = np.nonzero(has_data(own))
                if len(down):
                    tile = _Tile(self, strip, top, cols)
                    pixels = down + rows.start, across + cols.start
                    corrected = [
                        likeliest(self.correction(each)) for each in tile.features(*pixels)
                    ]
                    classes[:, down, pixels[1]] = tile.classes(*pixels), np.concatenate(corrected)
        return classes

    def _fill(self, found: Tensor, labels: Observations, rows: slice) -> None:
        inside = np.flatnonzero((labels.rows >= rows.start) & (labels.rows < rows.stop))
        if not len(inside):
            return
        (strip, top), across = self._read(rows), labels.cols[inside]
        with single_threaded(), torch.no_grad():
            for cols in self._column_ranges():
                if len(own := inside[(across >= cols.start) & (across < cols.stop)]):
                    tile = _Tile(self, strip, top, cols)
                    features = torch.cat([*tile.features(labels.rows[own], labels.cols[own])])
                    found.index_copy_(0, torch.from_numpy(own).to(found.device), features)

    def _read(self, rows: slice) -> tuple[np.ndarray, int]:
        """A strip with its halo, and the row at which that starts."""
        wider = _with_halo(rows, self.imagery.frame.height)
        ((_, values),) = self.imagery.strips(wider)
        return values, wider.start

    def _column_ranges(self) -> list[slice]:
        layout, width = self.correction.layout, self.imagery.frame.width
        values = _TILE_VALUES[device_of(self.correction) == CPU]
        step = max(4 * HALO, values // (TILE_SIZE * (layout.classes + len(layout.bands))))
        return [slice(left, min(left + step, width)) for left in range(0, width, step)]


class _Tile:
    """Some columns of a strip, with the sums around each of their pixels at every scale."""

    def __init__(self, owner: Surroundings, strip: np.ndarray, top: int, cols: slice) -> None:
        correction, device = owner.correction, device_of(owner.correction)
        wider = _with_halo(cols, strip.shape[2])
        values, classes = strip[:, :, wider], correction.layout.classes
        self._owner, self._corner, self._shape = owner, (top, wider.start), values.shape[1:]
        self._batch = prediction_batch(device)

        present = np.flatnonzero(has_data(values))
        pixels = torch.from_numpy(values.reshape(len(values), -1).take(present, 1)).to(device).T
        bands = torch.tensor(correction.layout.bands, dtype=torch.long).to(device)
        layers, predicted = [], []
        for batch in pixels.split(self._batch):
            logits = owner.model(batch)
            predicted.append(likeliest(logits))
            probabilities = logits.T.contiguous().softmax(0).T
            ones = torch.ones_like(batch[:, :1])  # their sums count the pixels that have data
            layers.append(torch.cat([probabilities, correction.scaling(batch[:, bands]), ones], 1))
        self._classes = np.zeros(values[0].size, np.uint8)
        self._classes[present] = np.concatenate(predicted)

        sums = pixels.new_zeros(values[0].size, classes + len(bands) + 1)
        self._sums = [sums.index_copy_(0, torch.from_numpy(present).to(device), torch.cat(layers))]
        for dilation in DILATIONS:
            image = self._sums[-1].unflatten(0, self._shape)
            self._sums.append(_box_sums(image, dilation).flatten(0, 1))

    def classes(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """The base model's."""
        return self._classes[self._flat(rows, cols)]

    def features(self, rows: np.ndarray, cols: np.ndarray) -> Iterator[Tensor]:
        """In batches."""
        owner, device = self._owner, self._sums[0].device
        frame, classes = owner.imagery.frame, owner.correction.layout.classes
        centres = 2 * (np.column_stack([cols, rows]) + 0.5) / (frame.width, frame.height) - 1
        places = interpolate(owner.places, torch.from_numpy(centres).float()).T.to(device)
        flat = torch.from_numpy(self._flat(rows, cols)).to(device)
        for batch, own in zip(flat.split(self._batch), places.split(self._batch), strict=True):
            sums = torch.stack([each.index_select(0, batch) for each in self._sums], 1)
            means = sums.mul_(sums[..., -1:].reciprocal())
            yield owner.correction.features(means[..., :classes], means[..., classes:-1], own)

    def _flat(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index((rows - self._corner[0], cols - self._corner[1]), self._shape)


def place_mesh(frame: Frame, fitted_on: Frame | None) -> Tensor:
    """(2, n, n): where points across `frame` lie on the field that was `fitted_on` a frame.

    With None, they all lie elsewhere.
    """
    points = mesh(frame.window(frame.all_rows), _MESH)
    if fitted_on is None:
        points = np.full_like(points, _ELSEWHERE)
    else:
        points = points if frame == fitted_on else fitted_on.from_world(frame.to_world(points))
        points = np.nan_to_num(field_coordinates(points, fitted_on), nan=np.inf)
    points = points.clip(-_ELSEWHERE, _ELSEWHERE)
    return torch.from_numpy(points.T.reshape(2, _MESH, _MESH)).float()


def _with_halo(span: slice, size: int) -> slice:
    return slice(max(0, span.start - HALO), min(size, span.stop + HALO))


def _box_sums(image: Tensor, step: int) -> Tensor:
    """(rows, columns, layers) sums of each pixel and the eight that lie `step` away."""
    for _ in range(2):
        sums = torch.empty_like(image)
        sums[:step] = image[:step]
        torch.add(image[step:], image[:-step], out=sums[step:])
        sums[:-step] += image[step:]
        image = sums.transpose(0, 1)
    return image
