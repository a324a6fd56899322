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
def single_threaded() -> Iterator[None]:
    """Steps this small gain nothing from threads, and results then do not depend on the cores."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
