"""Models applied to whole images, strip by strip."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from spatialfair_core.data.observations import MASKED
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.imagery import Imagery, has_data
from spatialfair_core.training.correction import Correction
from spatialfair_core.training.devices import CPU, copy_to, single_threaded
from spatialfair_core.training.networks import Dnn, Model, classify
from spatialfair_core.training.surroundings import Surroundings, place_mesh
from spatialfair_core.workers import parallel_map

_LEAST_IMAGES = 16  # with fewer, torch does not hand a 1x1 convolution to oneDNN


Strips = Generator[tuple[slice, np.ndarray], None, None]


def predict_strips(
    models: Sequence[Model],
    imagery: Imagery,
    device: torch.device,
    executor: Executor | None = None,
) -> Strips:
    """Row ranges with their (models, rows, width) classes, masked where the image has no data."""
    work = partial(_predict_strip, [_for_mapping(each, device) for each in models], imagery)
    return _in_strips(work, imagery.row_ranges(), executor)


def surroundings_of(
    model: Model,
    correction: Correction,
    imagery: Imagery,
    fitted_on: Frame | None,
    device: torch.device,
) -> Surroundings:
    """`fitted_on` is the frame of the correction's field, or None to leave the field out."""
    networks = _for_mapping(model, device), copy_to(correction, device)
    return Surroundings(*networks, imagery, place_mesh(imagery.frame, fitted_on))


def correct_strips(surroundings: Surroundings, executor: Executor | None = None) -> Strips:
    """As `predict_strips`, for a base model and then for the same with its correction."""
    return _in_strips(surroundings.map_strip, surroundings.row_ranges(), executor)


def _in_strips(
    work: Callable[[slice], np.ndarray], ranges: list[slice], executor: Executor | None
) -> Strips:
    with closing(parallel_map(work, ranges, executor)) as results:
        yield from zip(ranges, results, strict=True)


def _predict_strip(models: Sequence[Model], imagery: Imagery, rows: slice) -> np.ndarray:
    ((_, values),) = imagery.strips(rows)
    present = has_data(values)
    pixels = values.reshape(len(values), -1)
    if not present.all():
        pixels = pixels.compress(present.ravel(), axis=1)
    classes = np.full((len(models), *present.shape), MASKED, np.uint8)
    with single_threaded():
        for model, own in zip(models, classes, strict=True):
            own[present] = classify(model, torch.from_numpy(pixels).T)
    return classes


def _for_mapping(model: Model, device: torch.device) -> Model:
    model = copy_to(model, device).eval()
    if type(model.network) is Dnn and device == CPU and torch.backends.mkldnn.is_available():
        model.network = _ConvolvedDnn(model.network)
    return model


class _ConvolvedDnn(nn.Module):
    """A DNN's layers as 1x1 convolutions, which oneDNN runs in two thirds of the time."""

    def __init__(self, network: Dnn) -> None:
        super().__init__()
        self.network = network

    def forward(self, values: Tensor) -> Tensor:
        pixels, bands = values.shape
        if spare := -pixels % _LEAST_IMAGES:
            values = functional.pad(values, (0, 0, 0, spare))
        # Images of one row, with their bands last in memory, as the pixels already are.
        images = values.reshape(_LEAST_IMAGES, 1, -1, bands).permute(0, 3, 1, 2)
        layers = [each for each in self.network if isinstance(each, nn.Linear)]
        for number, layer in enumerate(layers, 1):
            images = functional.conv2d(images, layer.weight[:, :, None, None], layer.bias)
            if number < len(layers):
                functional.silu(images, inplace=True)
        return images.permute(0, 2, 3, 1).flatten(0, 2)[:pixels]
