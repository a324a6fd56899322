"""The location paper's baselines, REG and ADL, and the control that only trains for longer."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn

from spatialfair_core.geometry.partitioning import OUTSIDE
from spatialfair_core.training.goals import Goal
from spatialfair_core.training.learner import Learner, cross_entropy, log_probabilities, one_cycle
from spatialfair_core.training.networks import initialise
from spatialfair_core.training.paper import STEPS_PER_STEERING_STEP
from spatialfair_core.training.task import MIN_TRAINING_PIXELS, Checkpoint, Task

PEAK_RATE = 1e-3
# Steps for each of steering's, which also has prices to compute: at least the same time.
STEP_RATIO = 1.4
REG_WEIGHTS = {"fair": 50, "level": 10, "bias": 3, "hide": 3}
ADL_WEIGHT = 0.3
DISCRIMINATOR_WIDTH = 32

Penalty = Callable[[Tensor, Tensor], Tensor | float]


def train_uniformly(task: Task) -> Iterator[Checkpoint]:
    """The control: as many further steps as the paper's methods, with no fairness signal."""
    rate = PEAK_RATE * task.config.settings.strength
    return _descend(
        task, _learner(task), lambda batch, log_p: 0.0, STEPS_PER_STEERING_STEP * task.steps, rate
    )


def train_with_regulariser(task: Task) -> Iterator[Checkpoint]:
    """REG: add the goal, computed from each batch's soft counts, to the loss.

    The counts add up the softmax itself. The paper's steep threshold on it (A = 10,000) leaves
    almost no gradient, and on validation pixels did no better than the base model.
    """
    pixels, settings = task.pixels, task.config.settings
    goal = Goal.fit(task.config, pixels.count_predictions(task.network), MIN_TRAINING_PIXELS)
    goal = goal.converted(lambda array: torch.from_numpy(array).to(pixels.features))
    members = pixels.atoms.members.tocoo()
    partitions, atoms = pixels.indices(members.row), pixels.indices(members.col)
    atom, labelings = map(pixels.indices, (pixels.atoms.of_pixel, np.stack(pixels.labelings)))
    one_hot = torch.eye(pixels.n_classes).to(pixels.features)
    # Eq. 5 weights the protected partitionings by their number.
    audit_weight = float(len(task.config.protected))

    def penalty(batch: Tensor, log_p: Tensor) -> Tensor:
        truth = one_hot[labelings[:, batch]]
        predicted = log_p.exp().T.expand_as(truth)
        by_pixel = torch.stack([truth * predicted, truth, predicted], dim=2)
        by_atom = _sum_into(by_pixel, atom[batch], len(pixels.atoms))
        counts = _sum_into(by_atom.index_select(1, atoms), partitions, members.shape[0])
        return REG_WEIGHTS[settings.goal] * settings.strength * goal.smooth(counts, audit_weight)

    return _descend(task, _learner(task), penalty, round(STEP_RATIO * task.steps), PEAK_RATE)


def train_with_adversary(task: Task) -> Iterator[Checkpoint]:
    """ADL: a discriminator for each partitioning guesses the partition from the last features.

    The network learns to defeat those of the protected partitionings, and to help the target's.
    """
    config, pixels = task.config, task.pixels
    learner = _learner(task)
    features = _LastFeatures(learner.network)
    learner.network(pixels.features[:2])
    generator = torch.Generator().manual_seed(int(task.rng.integers(2**63)))
    width, weight = features.latest.shape[1], ADL_WEIGHT * config.settings.strength
    zones = [each.zones(pixels.labels.rows, pixels.labels.cols) for each in config.partitionings]
    if config.partition is not None:
        zones[-1] = zones[-1] == config.partition
    opponents = [_Discriminator(pixels.indices(each) - OUTSIDE, width, generator) for each in zones]

    def penalty(batch: Tensor, log_p: Tensor) -> Tensor | float:
        total: Tensor | float = 0.0
        if config.settings.goal != "bias":
            opponent = opponents[task.rng.integers(len(config.protected))]
            total = total - weight * opponent.learn_and_score(features.latest, batch)
        if config.target:
            total = total + weight * opponents[-1].learn_and_score(features.latest, batch)
        return total

    return _descend(task, learner, penalty, round(STEP_RATIO * task.steps), PEAK_RATE)


class _LastFeatures:
    """Catches the input of a network's last linear layer or, with none, its output."""

    def __init__(self, network: nn.Module) -> None:
        self.latest = torch.empty(0)
        linears = [module for module in network.modules() if isinstance(module, nn.Linear)]

        def catch(module: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
            self.latest = (inputs[0] if linears else output).flatten(1)

        (linears[-1] if linears else network).register_forward_hook(catch)


class _Discriminator:
    def __init__(self, zones: Tensor, width: int, generator: torch.Generator) -> None:
        self._zones = zones
        network = nn.Sequential(
            nn.LayerNorm(width, elementwise_affine=False),  # or scale alone could fool it
            nn.Linear(width, DISCRIMINATOR_WIDTH),
            nn.ReLU(),
            nn.Linear(DISCRIMINATOR_WIDTH, int(self._zones.max()) + 1),
        )
        initialise(network, width, generator)
        self._learner = Learner(network.to(zones.device))

    def learn_and_score(self, features: Tensor, batch: Tensor) -> Tensor:
        """Take a step, then return the loss with its gradient into `features`."""
        self._learner.step(self._loss(features.detach(), batch), 10 * PEAK_RATE)
        return self._loss(features, batch)

    def _loss(self, features: Tensor, batch: Tensor) -> Tensor:
        return cross_entropy(log_probabilities(self._learner.network(features)), self._zones[batch])


def _learner(task: Task) -> Learner:
    return Learner(task.network, memory=80, pull=task.pull)


def _descend(
    task: Task, learner: Learner, penalty: Penalty, steps: int, peak_rate: float
) -> Iterator[Checkpoint]:
    pixels = task.pixels
    for step, batch in zip(range(steps), task.batches(), strict=False):
        log_p = pixels.log_p(learner.network, batch)
        loss = cross_entropy(log_p, pixels.targets[batch]) + penalty(batch, log_p)
        learner.step(loss, peak_rate * one_cycle(step / steps))
        if task.checkpoint_due(step + 1, steps):
            yield Checkpoint(learner.average, (step + 1) / steps)


def _sum_into(values: Tensor, groups: Tensor, size: int) -> Tensor:
    """Sum along the second axis."""
    return values.new_zeros(len(values), size, *values.shape[2:]).index_add(1, groups, values)
