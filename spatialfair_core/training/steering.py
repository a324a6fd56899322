"""Steering: the goal's gradient on the counts becomes a price for each kind of prediction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from spatialfair_core.audit.counts import HITS, PREDICTED, pixels_of
from spatialfair_core.training.goals import Goal
from spatialfair_core.training.learner import Learner, cross_entropy, log_probabilities, one_cycle
from spatialfair_core.training.multipliers import Multipliers
from spatialfair_core.training.networks import classify
from spatialfair_core.training.task import MIN_TRAINING_PIXELS, Checkpoint, Task

PEAK_RATE = 2e-3
REPRICE_STEPS = 40
CROSS_ENTROPY = 0.01
# Of the last prices, the share that is kept.
PRICE_MEMORY = 0.5
# A partition's score on n pixels, or n blocks, is blurred by this over √n.
BLUR = 0.25
# Below 1, pixels that the network gets confidently wrong keep more of their gradient.
SHARPNESS = {"fair": 0.7}
MEMORY = 50
# Gains on a few training blocks carry over to new ground only while the weights stay close by.
BLOCK_SPLIT_CAUTION = 0.25


def steer(task: Task, *, with_goal: bool = True) -> Iterator[Checkpoint]:
    """Without the goal, only the overall score is steered, which makes it a control."""
    pixels, steps = task.pixels, task.steps
    learner = Learner(task.network, memory=MEMORY, pull=task.pull)
    pricer, multipliers = _Pricer(task, with_goal), Multipliers(task.plan.settings.goal)
    batches = task.batches()
    sharpness = SHARPNESS.get(task.plan.settings.goal, 1.0)
    peak_rate = PEAK_RATE * (BLOCK_SPLIT_CAUTION if task.block_size > 1 else 1)

    for step in range(steps):
        if step % REPRICE_STEPS == 0:
            prices = pricer.update(learner.network, multipliers)
            learner.network.train()
        batch = next(batches)
        log_p = log_probabilities(learner.network(pixels.features.index_select(0, batch)))
        costs = prices.of(batch)
        # The expected cost under the softmax, up to a constant, when the sharpness is 1.
        gains = (costs.amax(0) - costs) * (sharpness * log_p).exp() / sharpness
        loss = CROSS_ENTROPY * cross_entropy(log_p, pixels.targets[batch]) - gains.sum(0).mean()
        learner.step(loss, peak_rate * one_cycle(step / steps))
        if task.checkpoint_due(step + 1, steps):
            yield Checkpoint(learner.average, (step + 1) / steps)
            multipliers.update(task.standing)


@dataclass(frozen=True, eq=False)
class _Prices:
    """What predicting each class costs in each atom, and what a hit adds on each pixel."""

    atom: Tensor
    by_atom: Tensor
    labelings: Tensor
    hits: Tensor

    def of(self, batch: Tensor) -> Tensor:
        """(classes, pixels) costs."""
        costs = self.by_atom.index_select(0, self.atom[batch]).T.contiguous()
        return costs.scatter_add_(0, self.labelings[:, batch], self.hits[:, batch])


class _Pricer:
    """Counts a network's predictions on a sample of training pixels, and differentiates."""

    def __init__(self, task: Task, with_goal: bool) -> None:
        pixels = self._pixels = task.pixels
        self._probe, self._with_goal = task.probe, with_goal
        base = self._probe.count(classify(task.network, self._probe.features))
        goal = Goal.fit(task.plan, base, MIN_TRAINING_PIXELS)
        units = pixels_of(base[0]) / task.block_size**2
        blurred = replace(goal.yardstick, blur=BLUR / np.sqrt(units.clip(min=1)))
        self._goal = replace(goal, yardstick=blurred).converted(torch.from_numpy)
        self._atom = torch.from_numpy(pixels.atoms.of_pixel).long()
        self._labelings = torch.from_numpy(np.stack(pixels.labelings)).long()
        self._gradients: Tensor | None = None

    def update(self, network: torch.nn.Module, multipliers: Multipliers) -> _Prices:
        counts = self._probe.count(classify(network, self._probe.features))
        fresh = self._differentiate(torch.from_numpy(counts).requires_grad_(), multipliers.audit)
        old = fresh if self._gradients is None else self._gradients
        goal, overall = self._gradients = fresh.lerp(old, PRICE_MEMORY)
        # Each is scaled so that a hit is worth 1 on average: λ then means the same for any goal.
        combined = self._with_goal * self._scaled(goal) - multipliers.overall * self._scaled(
            overall
        )
        prices = self._scaled(combined).float()
        return _Prices(
            self._atom, prices[:, :, PREDICTED].sum(0), self._labelings, self._hits(prices)
        )

    def _differentiate(self, counts: Tensor, audit_weight: float) -> Tensor:
        """(goal and overall score, labelings, atoms, 3, classes) gradients."""
        values = self._goal.smooth(counts, audit_weight), self._goal.yardstick.whole(counts[0])
        by_partition = torch.stack([torch.autograd.grad(each, counts)[0] for each in values])
        by_atom = self._pixels.atoms.from_partitions(by_partition.movedim(2, 0).numpy())
        return torch.from_numpy(by_atom).movedim(0, 2)

    def _hits(self, prices: Tensor) -> Tensor:
        layers = torch.arange(len(prices))[:, None]
        return prices[:, :, HITS][layers, self._atom, self._labelings]

    def _scaled(self, prices: Tensor) -> Tensor:
        return prices / self._hits(prices).abs().sum(0).mean().clamp(min=1e-12)
