"""Models applied to whole images, strip by strip."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from functools import partial

import numpy as np
import torch

from spatialfair_core.scenes.class_maps import MASKED
from spatialfair_core.scenes.imagery import Imagery, has_data
from spatialfair_core.training.networks import Model, classify
from spatialfair_core.workers import spread

_UNFAMILIAR_SPREADS = 3


def predict_strips(
    models: Sequence[Model], imagery: Imagery, executor: Executor | None = None
) -> Iterator[tuple[slice, np.ndarray]]:
    """Row ranges with their (models, rows, width) classes, masked where the image has no data."""
    ranges = imagery.row_ranges()
    with closing(spread(partial(_predict_strip, models, imagery), ranges, executor)) as results:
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


@contextmanager
def seeded_globally(seed: int) -> Iterator[None]:
    """For a user's module, whose dropout draws on torch's global generator. It is restored."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def single_threaded() -> Iterator[None]:
    """Steps this small gain nothing from threads, and results then do not depend on the cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def unfamiliar_bands(model: Model, imagery: Imagery) -> list[int]:
    """Bands whose mean, in the first strip with data, is far from the mean in training."""
    if model.scaling.limit.isinf():  # a user's trained module: its spread was never measured
        return []
    values = next(values for _, values in imagery.strips() if has_data(values).any())
    means = torch.from_numpy(values).flatten(1).nanmean(1)
    distance = ((means - model.scaling.centre) / model.scaling.spread).abs()
    return (distance > _UNFAMILIAR_SPREADS).nonzero().flatten().tolist()
