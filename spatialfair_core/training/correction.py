"""The regional part of a model: new logits from a pixel's surroundings and from its place."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from spatialfair_core.data.split import Pixels
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.training.devices import CPU, copy_to
from spatialfair_core.training.networks import Scaling, initialise

# Each is a 3 × 3 mean with its pixels this far apart, taken of the one before.
DILATIONS = (1, 2, 4, 8)
SCALES = len(DILATIONS) + 1  # with the pixel itself
FIELD_CELLS, STEERED_CELLS = 128, 9
HIDDEN_WIDTH = 64
MAX_BANDS = 12

_LEAST_PROBABILITY = 1e-3
_LOG_UNIT = 3  # brings log-probabilities to about the size of whitened bands
_STEERED_GAIN = 5


@dataclass(frozen=True)
class Layout:
    """A correction's sizes. It sees the image's `bands`, by number, and has `hidden` units or 0."""

    classes: int
    bands: tuple[int, ...]
    hidden: int
    place: bool


class Correction(nn.Module):
    """A residual on a base model's logits. Untrained, it leaves the base model's map as it is.

    The logits are a weighted sum of the log-probabilities at each scale, plus a small network, plus
    two fields of class offsets: a `fitted` one and a coarser, `steered` one. Both span a square
    from −1 to 1, and count only up to `extent`, the frame's far corner. A pixel keeps a class that
    is not `judged`: one that the labels say too little about. Nor does it change where the grid
    `tested` is 0.
    """

    fitted: Tensor
    extent: Tensor
    judged: Tensor
    tested: Tensor

    def __init__(self, layout: Layout, generator: torch.Generator) -> None:
        super().__init__()
        self.layout, classes = layout, layout.classes
        self.scaling = Scaling(len(layout.bands))
        self.pooling = nn.Parameter(torch.zeros(SCALES))
        if layout.hidden:
            first = nn.Linear(SCALES * (classes + len(layout.bands)), layout.hidden)
            initialise(first, first.in_features, generator)
            self.network = nn.Sequential(first, nn.SiLU(), nn.Linear(layout.hidden, classes))
        else:
            self.network = nn.Sequential(nn.Linear(SCALES * classes, classes))
        for weights in self.network[-1].parameters():
            nn.init.zeros_(weights)
        fitted, steered = (FIELD_CELLS, STEERED_CELLS) if layout.place else (0, 0)
        self.register_buffer("fitted", torch.zeros(classes, fitted, fitted))
        self.steered = nn.Parameter(torch.zeros(classes, steered, steered), requires_grad=False)
        self.register_buffer("tested", torch.ones(1, FIELD_CELLS, FIELD_CELLS))
        self.register_buffer("extent", torch.ones(2))
        self.register_buffer("judged", torch.ones(classes, dtype=torch.bool))

    @classmethod
    def start(
        cls, layout: Layout, frame: Frame, training: Pixels, generator: torch.Generator
    ) -> Self:
        correction = cls(layout, generator)
        if layout.bands:
            correction.scaling.whiten(training.features[:, layout.bands])
        corner = np.array([frame.width, frame.height])
        correction.extent = torch.from_numpy(field_coordinates(corner, frame)).float()
        return correction

    @property
    def width(self) -> int:
        """The number of features of a pixel."""
        return SCALES * (self.layout.classes + len(self.layout.bands)) + 2

    def features(self, probabilities: Tensor, bands: Tensor, places: Tensor) -> Tensor:
        """From means, (pixels, scales, classes or bands), and places, (pixels, 2)."""
        logs = (probabilities + _LEAST_PROBABILITY).log_().div_(_LOG_UNIT).add_(1)
        return torch.cat([logs.flatten(1), bands.flatten(1), places], 1)

    def sparing(self, classes: np.ndarray) -> Self:
        """A copy, on the CPU, that also leaves the classes where this is true as they are."""
        spared = copy_to(self, CPU)
        spared.judged &= torch.from_numpy(~classes)
        return spared

    def untested_share(self, mapped: np.ndarray) -> float:
        """Of the true pixels in a thinned raster of its frame, those that it leaves alone."""
        across = np.argwhere(mapped)[:, ::-1] + 0.5
        places = torch.from_numpy(across / mapped.shape[::-1]).float() * (self.extent + 1) - 1
        return float((self.strength(places) < 0.5).float().mean())

    def base_classes(self, features: Tensor) -> Tensor:
        return features[:, : self.layout.classes].max(1).indices

    def forward(self, features: Tensor) -> Tensor:
        classes = self.layout.classes
        logs, places = features[:, : SCALES * classes], features[:, -2:]
        # With few labels, a class mapped as another is best learnt from plain probabilities.
        inputs = features[:, :-2] if self.layout.hidden else (_LOG_UNIT * (logs - 1)).exp()
        change = self.network(inputs) + self._offsets(places)
        for scale, weight in zip(logs.split(classes, 1), _LOG_UNIT * self.pooling, strict=True):
            change = change.addcmul(scale, weight)
        judged = self.judged.index_select(0, self.base_classes(features))
        strength = judged * self.strength(places)
        return (change * strength[:, None]).add(logs[:, :classes], alpha=_LOG_UNIT)

    def strength(self, places: Tensor) -> Tensor:
        """From 0 to 1. Off the frame it is 1: whoever applies it there has chosen to."""
        return torch.where(self._inside(places), interpolate(self.tested, places)[0], 1)

    def _offsets(self, places: Tensor) -> Tensor | float:
        """(pixels, classes) offsets, which are 0 off the ground where they were fitted."""
        if not self.layout.place:
            return 0.0
        fitted, steered = interpolate(self.fitted, places), interpolate(self.steered, places)
        return (fitted.add(steered, alpha=_STEERED_GAIN) * self._inside(places)).T

    def _inside(self, places: Tensor) -> Tensor:
        return ((places >= -1) & (places <= self.extent)).all(1)


def interpolate(grid: Tensor, places: Tensor) -> Tensor:
    """A (layers, rows, columns) grid whose nodes span −1 to 1, at (n, 2) places: (layers, n)."""
    found = functional.grid_sample(grid[None], places[None, None], "bilinear", "border", True)
    return found[0, :, 0]


def field_coordinates(points: np.ndarray, frame: Frame) -> np.ndarray:
    """Points in a frame's pixel space, on the square that its field spans."""
    return 2 * points / max(frame.shape) - 1


def spread_bands(count: int) -> tuple[int, ...]:
    """The numbers of the bands that a correction sees: all, or some from first to last."""
    return tuple(np.linspace(0, count - 1, min(count, MAX_BANDS)).round().astype(int).tolist())
