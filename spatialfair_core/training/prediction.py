"""Models applied to whole images, strip by strip."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch

from spatialfair_core.scenes.class_maps import MASKED, ClassMap
from spatialfair_core.scenes.imagery import Imagery, has_data
from spatialfair_core.scenes.legend import Legend
from spatialfair_core.training.networks import Model, classify

_CHUNK = 2**16
_UNFAMILIAR_SPREADS = 3


def predict(
    models: Sequence[Model],
    imagery: Imagery,
    legend: Legend,
    on_progress: Callable[[float], None] = lambda share: None,
) -> list[ClassMap]:
    """One map for each model, masked only where the image has no data."""
    frame = imagery.frame
    maps = [np.full(frame.shape, MASKED, np.uint8) for _ in models]
    workers = min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(1,)) as pool:
        for rows, values in imagery.strips():
            present = has_data(values)
            pixels = values.reshape(len(values), -1).compress(present.ravel(), axis=1)
            chunks = torch.from_numpy(pixels).T.split(_CHUNK)
            for model, classes in zip(models, maps, strict=True):
                classes[rows][present] = np.concatenate(
                    [*pool.map(partial(classify, model), chunks)]
                )
            on_progress(rows.stop / frame.height)
    return [ClassMap(frame, legend, classes) for classes in maps]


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
