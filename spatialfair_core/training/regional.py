"""The regional method: fit a correction to the labels, then steer it for the goal."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spatialfair_core.data.split import Pixels
from spatialfair_core.training.correction import (
    FIELD_CELLS,
    HIDDEN_WIDTH,
    Correction,
    Layout,
    interpolate,
    spread_bands,
)
from spatialfair_core.training.devices import copy_to, device_of
from spatialfair_core.training.learner import Learner, cross_entropy, log_probabilities, one_cycle
from spatialfair_core.training.networks import classify
from spatialfair_core.training.safeguards import redundancy, well_labelled
from spatialfair_core.training.steering import steer
from spatialfair_core.training.task import Checkpoint, PixelSet, Task, is_due

# With fewer independent labels than this, the correction is linear and is not steered.
MANY_LABELS = 1000
STEPS, RATE, WEIGHT_DECAY = 1000, 4e-3, 0.05
LINEAR_STEPS, LINEAR_RATE = 100, 5e-2
# Ridges, in independent labels.
RIDGE, FIELD_RIDGE = 1.0, 2.0
FIELD_LEVELS, NEWTON_STEPS = (2, 4, 8, 16, 32, 64), 3  # cells across, and steps at each
# Steering takes its whole budget from this many pixels, and with fewer a share: they gain less.
FULL_STEERING_PIXELS, LEAST_STEERING = 150_000, 0.25

_FIT_CHECKPOINTS = 8
_WATCHED_PIXELS = 50_000
_NEIGHBOURHOOD_SHARE, _FIT_SHARE = 0.3, 0.45  # of the method's time


def layout_for(training: Pixels, classes: int, place: bool, *, with_bands: bool) -> Layout:
    if len(training) / redundancy(training.labels) < MANY_LABELS:
        return Layout(classes, (), 0, place)
    bands = spread_bands(training.features.shape[1]) if with_bands else ()
    return Layout(classes, bands, HIDDEN_WIDTH, place)


def train_regionally(task: Task) -> Iterator[Checkpoint]:
    """The neighbourhood, then the field, then both together for the goal."""
    assert isinstance(task.network, Correction)
    assert task.validation
    watched = task.validation.subset(task.validation.draw(task.rng)[:_WATCHED_PIXELS])
    best, lowest = task.network, math.inf
    for checkpoint in fit_neighbourhood(task, task.pixels):
        if (loss := watched.loss(checkpoint.network)) < lowest:
            best, lowest = copy_to(checkpoint.network, device_of(best)), loss
        yield replace(checkpoint, progress=_NEIGHBOURHOOD_SHARE * checkpoint.progress)
    for done in fit_field(best, task.pixels, watched):
        yield Checkpoint(best, _NEIGHBOURHOOD_SHARE + (_FIT_SHARE - _NEIGHBOURHOOD_SHARE) * done)
    if not best.layout.hidden:
        return
    best.steered.requires_grad_(best.layout.place)
    share = min(1, max(LEAST_STEERING, len(task.pixels) / FULL_STEERING_PIXELS))
    shorter = replace(task, network=best, share=share)
    for checkpoint in steer(shorter):
        yield replace(checkpoint, progress=_FIT_SHARE + (1 - _FIT_SHARE) * checkpoint.progress)
        shorter.standing = task.standing


def cross_validate(task: Task, folds: np.ndarray) -> Iterator[Checkpoint]:
    """The neighbourhood alone, and then with the field, fitted to all of the pixels.

    Each is judged by what the same fit predicts for every fold when that is left out.
    """
    pixels, held = task.pixels, [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    parts = [pixels.subset(np.setdiff1d(np.arange(len(pixels)), own)) for own in held]
    fits = [[*fit_neighbourhood(task, each)][-1].network for each in (*parts, pixels)]

    def checkpoint(progress: float) -> Checkpoint:
        predicted = np.empty(len(pixels), np.uint8)
        for own, fit in zip(held, fits, strict=False):
            predicted[own] = classify(fit, pixels.subset(own).features)
        return Checkpoint(fits[-1], progress, predicted)

    place = task.config.settings.place
    yield checkpoint(0.7 if place else 1)
    if place:
        for fit, own in zip(fits, (*parts, pixels), strict=True):
            for _ in fit_field(fit, own):
                pass
        yield checkpoint(1)


def fit_neighbourhood(task: Task, pixels: PixelSet) -> Iterator[Checkpoint[Correction]]:
    """Cross-entropy. A linear correction has a ridge, which draws it towards no change."""
    assert isinstance(task.network, Correction)
    start = copy_to(task.network, device_of(task.network))
    start.judged.copy_(torch.from_numpy(well_labelled(pixels.labels, pixels.n_classes)))

    if start.layout.hidden:
        steps, rate, decay, ridge = STEPS * task.config.settings.effort, RATE, WEIGHT_DECAY, 0.0
    else:
        steps, rate, decay = LINEAR_STEPS, LINEAR_RATE, 0.0
        ridge = RIDGE * redundancy(pixels.labels) / len(pixels)
    steps = math.ceil(steps)
    learner = Learner(start, memory=max(1, steps / 20), weight_decay=decay)

    def loss_of(batch: Tensor) -> Tensor:
        loss = cross_entropy(pixels.log_p(learner.network, batch), pixels.truth[batch])
        if not ridge:
            return loss
        return loss + ridge / 2 * sum(each.square().sum() for each in learner.network.parameters())

    step_on = learner.stepper(loss_of)
    for step, batch in zip(range(steps), pixels.batches(start, task.rng), strict=False):
        step_on(batch, rate * one_cycle(step / steps))
        if is_due(step + 1, steps, _FIT_CHECKPOINTS):
            yield Checkpoint(learner.average, (step + 1) / steps)


def fit_field(
    correction: Correction, pixels: PixelSet, watched: PixelSet | None = None
) -> Iterator[float]:
    """Damped Newton steps on the `fitted` field, in place and from coarse to fine.

    A step is kept only if it lowers the loss of any `watched` pixels. Yields the share that is done
    after each level that changed the field.
    """
    if not correction.layout.place:
        return
    training = _Residuals(correction, pixels)
    held_out = _Residuals(correction, watched) if watched else None
    field, ridge = correction.fitted, FIELD_RIDGE * redundancy(pixels.labels)
    lowest = held_out.loss(field) if held_out else math.inf
    for number, cells in enumerate(FIELD_LEVELS, 1):
        for _ in range(NEWTON_STEPS):
            gradient, curvature = _blurred(training.sums(field), FIELD_CELLS / cells / 2)
            moved = field + (gradient / (curvature + ridge)).clamp(-1, 1) / 2
            if held_out:
                if (loss := held_out.loss(moved)) >= lowest:
                    break
                lowest = loss
            field = moved
        if field is not correction.fitted:
            correction.fitted = field
            yield number / len(FIELD_LEVELS)


class _Residuals:
    """Pixels' (classes, pixels) log-probabilities with no field, to try fields on."""

    def __init__(self, correction: Correction, pixels: PixelSet) -> None:
        self._log_p = log_probabilities(pixels.logits(correction))
        self._truth, self._places = pixels.truth, pixels.features[:, -2:].contiguous()
        x, y = ((self._places + 1) / 2 * (FIELD_CELLS - 1)).round().long().T
        self._cells, weights = y * FIELD_CELLS + x, pixels.labels.weights
        self._weights = 1 if weights is None else torch.from_numpy(weights).to(self._log_p)
        self._one_hot = functional.one_hot(self._truth, pixels.n_classes).T.to(self._log_p)

    def loss(self, field: Tensor) -> float:
        return cross_entropy(self._with(field).log_softmax(0), self._truth).item()

    def sums(self, field: Tensor) -> Tensor:
        """(2, classes, cells, cells): the log-likelihood's gradient, and its curvature."""
        p = self._with(field).softmax(0)
        sums = p.new_zeros(2, len(p), FIELD_CELLS**2)
        for total, terms in zip(sums, (self._one_hot - p, p * (1 - p)), strict=True):
            total.scatter_add_(1, self._cells.expand_as(p), terms * self._weights)
        return sums.unflatten(2, (FIELD_CELLS, FIELD_CELLS))

    def _with(self, field: Tensor) -> Tensor:
        return self._log_p + interpolate(field, self._places)


def _blurred(grids: Tensor, sigma: float) -> Tensor:
    """Sums over a Gaussian window whose peak is 1, along the last two axes."""
    cells = torch.arange(FIELD_CELLS).to(grids)
    window = (-0.5 * ((cells[:, None] - cells) / sigma) ** 2).exp()
    window[window < 1e-6] = 0  # denormal numbers are very slow
    return window @ grids @ window
