"""The location paper's algorithms: FAIR, the three forms of BI, and the three of A-FAB.

All are Alg. 1 with a different choice of what each epoch trains on.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.fairness import Fairness
from spatialfair_core.training import paper_rules as rules
from spatialfair_core.training.learner import Learner, batch_size, cross_entropy
from spatialfair_core.training.task import MIN_TRAINING_PIXELS, Checkpoint, PixelSet, Task

ETA_MAX = 5e-4
# A step here is cheaper than one of steering, so more of them make at least the same time.
STEPS_PER_STEERING_STEP = 2
MEMORY = 100


@dataclass(frozen=True, eq=False)
class Lesson:
    """One pass over these pixel numbers. A negative rate climbs the loss."""

    pixels: np.ndarray
    rate: float
    swapped_labels: bool = False


def train_as_in_the_paper(task: Task) -> Iterator[Checkpoint]:
    learner, referee = Learner(task.network, memory=MEMORY), Referee(task)
    pixels, steps, step = task.pixels, STEPS_PER_STEERING_STEP * task.steps, 0
    for lesson in _lessons(referee, learner):
        learner.reset_optimiser()
        learner.network.train()
        targets = pixels.targets if lesson.swapped_labels else pixels.truth
        order = pixels.indices(task.rng.permutation(lesson.pixels))
        for batch in order.tensor_split(math.ceil(len(order) / batch_size(task.network))):
            loss = cross_entropy(pixels.log_p(learner.network, batch), targets[batch])
            learner.step(loss if lesson.rate > 0 else -loss, abs(lesson.rate))
            step += 1
            if task.checkpoint_due(step, steps):
                yield Checkpoint(learner.average, step / steps)
            if step == steps:
                return


def _lessons(referee: "Referee", learner: Learner) -> Iterator[Lesson]:
    """Alg. 1, lines 3 to 21."""
    reconditioning = rules.Reconditioning()
    for epoch in itertools.count():
        lessons = [
            each for each in referee.epoch(epoch, learner.network) if each.rate and len(each.pixels)
        ]
        yield from lessons
        due = reconditioning.due
        within_alpha = due and referee.within_alpha(learner.network)
        # An epoch with nothing to train on would leave the model, and so every later epoch, as is.
        if (due and not within_alpha) or not lessons:
            yield Lesson(referee.draw(), referee.eta_max)
        reconditioning.end_epoch(found_within_alpha=within_alpha)


class Referee:
    """The paper's referee.

    Scores the model on training pixels, and decides what an epoch trains on.
    """

    def __init__(self, task: Task) -> None:
        self._task, self._config = task, task.config
        self._probe: PixelSet = task.probe
        self.eta_max = ETA_MAX * task.config.settings.strength
        base = self._count(task.network)
        self._fairness = Fairness.fit(
            task.config.score, task.config.partitionings, base, MIN_TRAINING_PIXELS
        )
        self._base_whole, self._base_overall = (
            self._fairness.whole(base),
            self._fairness.overall(base),
        )

    def within_alpha(self, network: torch.nn.Module) -> bool:
        loss = self._base_whole - self._fairness.whole(self._count(network))
        return bool(loss <= self._config.settings.alpha)

    def draw(self) -> np.ndarray:
        """An epoch's pixels: all, or on a large scene a fresh sample, so that epochs stay many."""
        return self._task.pixels.draw(self._task.rng)[: len(self._probe)]

    def epoch(self, number: int, network: torch.nn.Module) -> list[Lesson]:
        config, drawn = self._config, self.draw()
        if config.partition is not None:
            return self._attack_one_partition(network, drawn)
        if config.target is None:
            return self._fair(network, drawn)
        gaps = self._gaps(network)
        if config.settings.goal == "bias":  # BI_P
            return self._by_partition(
                config.target, rules.bias_rates(gaps[-1], self.eta_max), drawn
            )
        return self._a_fab(number % len(config.protected), gaps, drawn)

    def _fair(self, network: torch.nn.Module, drawn: np.ndarray) -> list[Lesson]:
        """FAIR: Alg. 1, lines 4 to 10."""
        chosen = int(self._task.rng.integers(len(self._config.protected)))
        rates = rules.referee_rates(self._gaps(network)[chosen], self.eta_max)
        return self._by_partition(self._config.protected[chosen], rates, drawn)

    def _a_fab(self, chosen: int, gaps: list[np.ndarray], drawn: np.ndarray) -> list[Lesson]:
        """A-FAB_P: Alg. 2, lines 5 to 11. Training lifts, so only agreement on "up" is trained."""
        fair, bias = rules.fair_directions(gaps[chosen]), -rules.fair_directions(gaps[-1])
        zones = [self._zones(self._config.partitionings[at], drawn) for at in (chosen, -1)]
        touching = rules.overlaps(zones[0], zones[1], (len(fair), len(bias)))
        from_fair, agreed = rules.agreement(fair, bias, touching)
        trained = np.isin(zones[0 if from_fair else 1], np.flatnonzero(agreed == rules.UP))
        return [Lesson(drawn[trained], self.eta_max)]

    def _attack_one_partition(self, network: torch.nn.Module, drawn: np.ndarray) -> list[Lesson]:
        """BI_p and BI_p* (Sec. 3.3.2) or, on top of FAIR, A-FAB_p and A-FAB_p* (Sec. 3.4.2)."""
        config = self._config
        inside = config.in_attacked_partition(self._task.pixels.labels.take(drawn))
        if config.settings.goal == "hide":
            lessons = self._fair(network, drawn[~inside])
        elif config.relabel:
            return [Lesson(drawn, self.eta_max, swapped_labels=True)]
        else:
            lessons = [Lesson(drawn[~inside], self.eta_max)]
        if config.relabel:
            lessons.append(Lesson(drawn[inside], self.eta_max, swapped_labels=True))
        elif config.settings.ascend:
            lessons.append(Lesson(drawn[inside], -self.eta_max))
        return lessons

    def _by_partition(
        self, partitioning: Partitioning, rates: np.ndarray, drawn: np.ndarray
    ) -> list[Lesson]:
        zones = self._zones(partitioning, drawn)
        order = self._task.rng.permutation(np.flatnonzero(rates))
        return [Lesson(drawn[zones == zone], float(rates[zone])) for zone in order]

    def _zones(self, partitioning: Partitioning, drawn: np.ndarray) -> np.ndarray:
        labels = self._task.pixels.labels
        return partitioning.zones(labels.rows[drawn], labels.cols[drawn])

    def _gaps(self, network: torch.nn.Module) -> list[np.ndarray]:
        """For each partitioning, against the base model's overall score (Sec. 3.2)."""
        fairness = self._fairness
        gaps = fairness.gaps(self._count(network), self._base_overall)
        gaps[fairness.weights == 0] = np.nan
        return [gaps[members > 0] for members in fairness.membership]

    def _count(self, network: torch.nn.Module) -> np.ndarray:
        return self._probe.count_predictions(network)[0]
