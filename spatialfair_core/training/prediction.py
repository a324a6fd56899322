"""Models applied to whole images, strip by strip."""

from collections.abc import Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from spatialfair_core.scenes.class_maps import MASKED
from spatialfair_core.scenes.imagery import Imagery, has_data
from spatialfair_core.training.devices import CPU, copy_to, single_threaded
from spatialfair_core.training.networks import Dnn, Model, classify
from spatialfair_core.workers import spread

_UNFAMILIAR_SPREADS = 3


def predict_strips(
    models: Sequence[Model],
    imagery: Imagery,
    device: torch.device,
    executor: Executor | None = None,
) -> Generator[tuple[slice, np.ndarray], None, None]:
    """Row ranges with their (models, rows, width) classes, masked where the image has no data."""
    ranges = imagery.row_ranges()
    with closing(
        spread(partial(_predict_strip, models, imagery, device), ranges, executor)
    ) as results:
        yield from zip(ranges, results, strict=True)


def _predict_strip(
    models: Sequence[Model], imagery: Imagery, device: torch.device, rows: slice
) -> np.ndarray:
    ((_, values),) = imagery.strips(rows)
    present = has_data(values)
    pixels = values.reshape(len(values), -1)
    if not present.all():
        pixels = pixels.compress(present.ravel(), axis=1)
    classes = np.full((len(models), *present.shape), MASKED, np.uint8)
    with single_threaded():
        for model, own in zip(models, classes, strict=True):
            own[present] = classify(_for_mapping(model, device), torch.from_numpy(pixels).T)
    return classes


def _for_mapping(model: Model, device: torch.device) -> Model:
    model = copy_to(model, device)
    if type(model.network) is Dnn and device == CPU and torch.backends.mkldnn.is_available():
        model.network = _FusedDnn(model.network)
    return model


class _FusedDnn(nn.Module):
    """oneDNN runs a layer and its SiLU as one kernel, in about 0.6 of the time. No gradients."""

    def __init__(self, network: Dnn) -> None:
        super().__init__()
        self.layers = nn.ModuleList(each for each in network if isinstance(each, nn.Linear))

    def forward(self, values: Tensor) -> Tensor:
        for number, layer in enumerate(self.layers, 1):
            activation = "swish" if number < len(self.layers) else "none"
            values = torch.ops.mkldnn._linear_pointwise(
                values, layer.weight, layer.bias, activation, [], ""
            )
        return values


def unfamiliar_bands(model: Model, imagery: Imagery) -> list[int]:
    """Bands whose mean, in the first strip with data, is far from the mean in training."""
    if model.scaling.limit.isinf():  # a user's trained module: its spread was never measured
        return []
    values = next(values for _, values in imagery.strips() if has_data(values).any())
    means = torch.from_numpy(values).flatten(1).nanmean(1)
    distance = ((means - model.scaling.centre) / model.scaling.spread).abs()
    return (distance > _UNFAMILIAR_SPREADS).nonzero().flatten().tolist()
