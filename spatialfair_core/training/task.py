"""What a training method is given, and what it is told after each checkpoint."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Self

import numpy as np
import torch
from torch import Tensor, nn

from spatialfair_core.data.observations import Observations
from spatialfair_core.data.sampling_units import SamplingUnits
from spatialfair_core.data.split import Pixels
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.atoms import Atoms, overlay
from spatialfair_core.metrics.fairness import Fairness
from spatialfair_core.metrics.metric import MIN_SUPPORT
from spatialfair_core.metrics.totals import tally_atoms
from spatialfair_core.training.config import RunConfig
from spatialfair_core.training.devices import Module
from spatialfair_core.training.learner import batch_size, cross_entropy, log_probabilities
from spatialfair_core.training.networks import (
    Scaling,
    classify_on_all_cores,
    prediction_batch,
    relative_cost,
)

PIXELS_PER_STEP = 40
MIN_STEPS, MAX_STEPS = 1440, 3600
CHECKPOINTS = 32
# There are three test pixels for each training pixel, so these partitions will be scored.
MIN_TRAINING_PIXELS = MIN_SUPPORT // 3
PROBE_PIXELS = 50_000
PULL_PIXELS, MAX_PULL = 10_000, 2.0


@dataclass(frozen=True, eq=False)
class PixelSet:
    """Pixels ready for a network. `features` are scaled, and its tensors stay on one device."""

    config: RunConfig
    n_classes: int
    labels: Observations
    features: Tensor

    @classmethod
    def of(
        cls,
        config: RunConfig,
        n_classes: int,
        pixels: Pixels,
        scaling: Scaling,
        device: torch.device,
    ) -> Self:
        features = scaling(torch.from_numpy(pixels.features)).to(device)
        return cls(config, n_classes, pixels.labels, features)

    def __len__(self) -> int:
        return len(self.labels)

    def subset(self, chosen: np.ndarray) -> Self:
        features = self.features[self.indices(chosen)]
        return replace(self, labels=self.labels.take(chosen), features=features)

    @cached_property
    def atoms(self) -> Atoms:
        return overlay(self.config.partitionings, self.labels.rows, self.labels.cols)

    @cached_property
    def labelings(self) -> list[np.ndarray]:
        """The true labels and, under a relabel attack, the swapped ones."""
        true = self.labels.actual
        return [true, self.config.wanted_labels(self.labels)] if self.config.relabel else [true]

    def indices(self, numbers: np.ndarray) -> Tensor:
        """Whole numbers as a tensor on the pixels' device."""
        return torch.from_numpy(numbers).long().to(self.features.device)

    def log_p(self, network: nn.Module, batch: Tensor) -> Tensor:
        """(classes, pixels) log-probabilities of these pixel numbers."""
        return log_probabilities(network(self.features.index_select(0, batch)))

    def logits(self, network: nn.Module) -> Tensor:
        """(pixels, classes), with no gradient."""
        with torch.no_grad():
            batches = self.features.split(prediction_batch(self.features.device))
            return torch.cat([network(batch) for batch in batches])

    def loss(self, network: nn.Module) -> float:
        return cross_entropy(log_probabilities(self.logits(network)), self.truth).item()

    def count_predictions(self, network: nn.Module) -> np.ndarray:
        return self.count(classify_on_all_cores(network, self.features))

    @cached_property
    def truth(self) -> Tensor:
        return self.indices(self.labels.actual)

    @cached_property
    def targets(self) -> Tensor:
        """The labels to learn from."""
        return self.indices(self.labelings[-1]) if self.config.relabel else self.truth

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """Pixel numbers for one pass: each once or, with weights, as often as its weight says."""
        if (weights := self.labels.weights) is None:
            return rng.permutation(len(self))
        return rng.choice(len(self), len(self), p=weights.astype(float) / weights.sum(dtype=float))

    def batches(self, network: nn.Module, rng: np.random.Generator) -> Iterator[Tensor]:
        """Endless batches of pixel numbers, of a size that suits the network."""
        size = min(batch_size(network), len(self))
        while True:
            yield from self.indices(self.draw(rng)[: len(self) - len(self) % size]).split(size)

    def count(self, predicted: np.ndarray) -> np.ndarray:
        """The stack of counts that goals take."""
        batches = (replace(self.labels, actual=v, predicted=predicted) for v in self.labelings)
        return np.stack([tally_atoms(self.config.score, each, self.atoms) for each in batches])


@dataclass(eq=False)
class Task:
    """What a method is given.

    Methods learn from the training `pixels` only, and may watch the `validation` ones to know when
    to stop. `network` is the base model's, and is not to be changed. The loop sets `standing` after
    each checkpoint that a method yields. A stage of a method takes a `share` of the usual budget.
    """

    config: RunConfig
    network: nn.Module
    pixels: PixelSet
    rng: np.random.Generator
    units: SamplingUnits
    standing: "Standing"
    validation: PixelSet | None = None
    share: float = 1

    @cached_property
    def steps(self) -> int:
        """The budget follows the data: a small scene overfits long before a large one is learnt."""
        usual = np.clip(len(self.pixels) / PIXELS_PER_STEP, MIN_STEPS, MAX_STEPS)
        return max(1, round(usual * self.config.settings.effort * self.share))

    @property
    def pull(self) -> float:
        """Towards the base model's weights: stronger where there are few pixels to learn from."""
        return min(PULL_PIXELS / len(self.pixels), MAX_PULL)

    @cached_property
    def probe(self) -> PixelSet:
        """A fixed sample of the pixels, small enough to predict again and again."""
        size = round(PROBE_PIXELS / relative_cost(self.network))
        return self.pixels.subset(np.sort(self.rng.permutation(len(self.pixels))[:size]))

    def batches(self) -> Iterator[Tensor]:
        return self.pixels.batches(self.network, self.rng)

    def checkpoint_due(self, step: int, steps: int) -> bool:
        """Checkpoints are evenly spaced, with the last after the last step."""
        count = round(CHECKPOINTS * max(1, self.config.settings.effort) * self.share)
        return is_due(step, steps, count)


def is_due(step: int, steps: int, count: int) -> bool:
    """Whether `step`, from 1, is one of `count` evenly spaced ones that end with the last."""
    return step * count // steps > (step - 1) * count // steps


@dataclass(frozen=True, eq=False)
class Checkpoint(Generic[Module]):
    """A network to be judged, with the share of the method's work that is done.

    One that has learnt from the pixels that judge it brings its `cross_validated` predictions.
    """

    network: Module
    progress: float
    cross_validated: np.ndarray | None = None


@dataclass(frozen=True)
class Standing:
    """How a checkpoint did on validation pixels.

    `slack` is the overall score that may still be lost; below 0, the checkpoint is outside α.
    `exposure` is the goal's measure of that name.
    """

    slack: float
    exposure: float


Method = Callable[[Task], Iterator[Checkpoint]]


def check_scorable(validation: PixelSet, noun: str) -> None:
    """Refuse a run whose goal could not be measured."""
    config, counts = validation.config, validation.count(validation.labels.actual)[0]
    fairness = Fairness.fit(config.score, config.partitionings, counts)
    need = f"{MIN_SUPPORT} {config.score.support_in_words(noun)}"
    fix = "Use coarser borders."
    if config.settings.goal != "none" and not fairness.scorable[: len(config.protected)].any():
        raise InputError(f"No protected partition has {need}. {fix}")
    if config.target and not fairness.scorable[-1]:
        raise InputError(f"No partition of the target {config.target.name} has {need}. {fix}")
    if config.attacked_row is not None and not fairness.weights[config.attacked_row]:
        raise InputError(
            f"The partition {config.settings.partition} does not have {need}. Choose another."
        )
    if config.relabel and (validation.labelings[0] == validation.labelings[1]).all():
        raise InputError(
            f"The partition {config.settings.partition} has no validation pixels of the first "
            f"class in {config.settings.relabel}. Choose a class that occurs there."
        )
