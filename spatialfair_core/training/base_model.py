"""The base model: cross-entropy until the validation loss stops falling."""

from collections.abc import Iterator

import numpy as np
from torch import nn

from spatialfair_core.training.learner import (
    Learner,
    cross_entropy,
)
from spatialfair_core.training.task import Checkpoint, PixelSet

PEAK_RATE = 8e-3
WEIGHT_DECAY = 0.02
WARM_UP_STEPS = 60
MAX_STEPS = 20_000
COOL_DOWN = 0.5  # of the steps before it

_SMALLEST_GAIN = 0.002  # of the loss
_WATCHED_PIXELS = 20_000


def train_base(
    start: nn.Module, training: PixelSet, validation: PixelSet, rng: np.random.Generator
) -> Iterator[Checkpoint]:
    """Hold the rate while the validation loss falls, then cool it to zero.

    So a small scene stops before it overfits, and a rich one gets the steps that it needs.
    """
    learner = Learner(start, memory=50, weight_decay=WEIGHT_DECAY)
    batches = training.batches(start, rng)
    step_on = learner.stepper(
        lambda batch: cross_entropy(training.log_p(learner.network, batch), training.truth[batch])
    )
    watched = validation.subset(validation.draw(rng)[:_WATCHED_PIXELS])
    interval = int(np.clip(len(training) // 200, 25, 100))
    report_interval = interval * max(1, len(validation) // 60_000)

    lowest_loss, lowest_at, cool_from, last_step = np.inf, 0, MAX_STEPS, MAX_STEPS
    expected, progress = min(20 * interval + len(training) // 60, MAX_STEPS), 0.0
    for step in range(1, MAX_STEPS + 1):
        cooling = (last_step - step + 1) / (last_step - cool_from) if step > cool_from else 1
        step_on(next(batches), PEAK_RATE * min(step / WARM_UP_STEPS, 1, cooling))

        if step % interval == 0 and step < cool_from:
            loss = watched.loss(learner.average)
            if loss < lowest_loss * (1 - _SMALLEST_GAIN) - 1e-4:
                lowest_loss, lowest_at = loss, step
            stalled = step - lowest_at >= max(3 * interval, step // 5)
            if stalled or (step + interval) * (1 + COOL_DOWN) > MAX_STEPS:
                cool_from, last_step = step, round(step * (1 + COOL_DOWN))
        if step % report_interval == 0 or step in (last_step, interval // 4):
            end = last_step if step >= cool_from else max(expected, 1.2 * step * (1 + COOL_DOWN))
            progress = max(progress, step / end)
            yield Checkpoint(learner.average, progress)
        if step == last_step:
            return
