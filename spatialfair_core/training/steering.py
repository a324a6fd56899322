"""Steering: the goal's gradient on the counts becomes a price for each kind of prediction."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from spatialfair_core.metrics.class_scores import HITS, PREDICTED
from spatialfair_core.metrics.metric import count_of
from spatialfair_core.training.goals import Goal
from spatialfair_core.training.learner import Learner, cross_entropy, one_cycle
from spatialfair_core.training.multipliers import Multipliers
from spatialfair_core.training.task import MIN_TRAINING_PIXELS, Checkpoint, Task

PEAK_RATE = 2e-3
REPRICE_STEPS = 40
CROSS_ENTROPY = 0.01
# Of the last prices, the share that is kept.
PRICE_MEMORY = 0.5
# A partition's score on n sampling units is blurred by this over √n.
BLUR = 0.25
# Below 1, pixels that the network gets confidently wrong keep more of their gradient.
SHARPNESS = {"fair": 0.7}
MEMORY = 50
# Gains on a few blocks or fields carry over to new ground only while the weights stay close by.
BLOCK_SPLIT_CAUTION = 0.25


def steer(task: Task, *, with_goal: bool = True) -> Iterator[Checkpoint]:
    """Without the goal, only the overall score is steered, which makes it a control."""
    pixels, steps = task.pixels, task.steps
    learner = Learner(task.network, memory=MEMORY, pull=task.pull)
    pricer = _Pricer(task, with_goal)
    multipliers = Multipliers(task.config.settings.goal, may_trade=not task.config.settings.repairs)
    batches = task.batches()
    sharpness = SHARPNESS.get(task.config.settings.goal, 1.0)
    peak_rate = PEAK_RATE * (BLOCK_SPLIT_CAUTION if task.units.size > 1 else 1)

    def loss_of(batch: Tensor) -> Tensor:
        log_p, costs = pixels.log_p(learner.network, batch), pricer.costs(batch)
        # The expected cost under the softmax, up to a constant, when the sharpness is 1.
        gains = (costs.amax(0) - costs) * (sharpness * log_p).exp() / sharpness
        return CROSS_ENTROPY * cross_entropy(log_p, pixels.targets[batch]) - gains.sum(0).mean()

    step_on = learner.stepper(loss_of)
    for step in range(steps):
        if step % REPRICE_STEPS == 0:
            pricer.update(learner.network, multipliers)
            learner.network.train()
        step_on(next(batches), peak_rate * one_cycle(step / steps))
        if task.checkpoint_due(step + 1, steps):
            yield Checkpoint(learner.average, (step + 1) / steps)
            multipliers.update(task.standing)


class _Pricer:
    """Counts a network's predictions on a sample of training pixels, and differentiates."""

    def __init__(self, task: Task, with_goal: bool) -> None:
        pixels = self._pixels = task.pixels
        self._probe, self._with_goal = task.probe, with_goal
        base = self._probe.count_predictions(task.network)
        goal = Goal.fit(task.config, base, MIN_TRAINING_PIXELS)
        units = count_of(base[0]) / task.units.size
        blurred = replace(goal.fairness, blur=BLUR / np.sqrt(units.clip(min=1)))
        self._goal = replace(goal, fairness=blurred).converted(torch.from_numpy)
        self._gradients: Tensor | None = None

        atom, labelings = pixels.atoms.of_pixel, np.stack(pixels.labelings)
        shape = len(labelings), len(pixels.atoms), pixels.n_classes
        cells = np.ravel_multi_index((np.arange(shape[0])[:, None], atom, labelings), shape)
        shares = np.bincount(cells.ravel(), minlength=np.prod(shape)) / len(pixels)
        self._shares = torch.from_numpy(shares.reshape(shape))
        self._atom, self._labelings, self._cells = map(pixels.indices, (atom, labelings, cells))
        # What predicting each class costs in each atom, and what a hit adds. They change in place.
        self._predicting = pixels.features.new_zeros(shape[1:])
        self._hitting = pixels.features.new_zeros(shape)

    def costs(self, batch: Tensor) -> Tensor:
        """(classes, pixels) costs, at the latest prices."""
        costs = self._predicting.index_select(0, self._atom[batch]).T.contiguous()
        hits = self._hitting.take(self._cells[:, batch])
        return costs.scatter_add_(0, self._labelings[:, batch], hits)

    def update(self, network: torch.nn.Module, multipliers: Multipliers) -> None:
        counts = self._probe.count_predictions(network)
        fresh = self._differentiate(torch.from_numpy(counts).requires_grad_(), multipliers.audit)
        old = fresh if self._gradients is None else self._gradients
        goal, overall = self._gradients = fresh.lerp(old, PRICE_MEMORY)
        # Each is scaled so that a hit is worth 1 on average: λ then means the same for any goal.
        combined = self._with_goal * self._scaled(goal) - multipliers.overall * self._scaled(
            overall
        )
        prices = self._scaled(combined).float()
        self._predicting.copy_(prices[:, :, PREDICTED].sum(0))
        self._hitting.copy_(prices[:, :, HITS])

    def _differentiate(self, counts: Tensor, audit_weight: float) -> Tensor:
        """(goal and overall score, labelings, atoms, 3, classes) gradients."""
        values = self._goal.smooth(counts, audit_weight), self._goal.fairness.whole(counts[0])
        by_partition = torch.stack([torch.autograd.grad(each, counts)[0] for each in values])
        by_atom = self._pixels.atoms.from_partitions(by_partition.movedim(2, 0).numpy())
        return torch.from_numpy(by_atom).movedim(0, 2)

    def _scaled(self, prices: Tensor) -> Tensor:
        return prices / (prices[:, :, HITS].abs() * self._shares).sum().clamp(min=1e-12)
