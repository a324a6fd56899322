"""The states of a run on its validation pixels, live or stored. It does not import torch."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from spatialfair_core.data.legend import Legend
from spatialfair_core.data.observations import Observations
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.assessment import Assessment, Summary, assess
from spatialfair_core.metrics.totals import tally_batches
from spatialfair_core.training.config import RunConfig

Phase = Literal["base", "goal"]


def model_names(*, repair: bool) -> tuple[str, str]:
    """Of what a run starts from, and of its result."""
    return ("original map", "repaired map") if repair else ("base model", "trained model")


@dataclass(frozen=True)
class Moment:
    """One checkpoint's figures over the protected partitionings.

    `target` is the attacked partition's score or, where none is named, the target's m_fair.
    `goal` is G, by which checkpoints are chosen after the base phase: lower is better.
    """

    phase: Phase
    progress: float
    figures: Summary
    target: float | None
    goal: float | None
    within_alpha: bool


@dataclass(frozen=True, eq=False)
class Snapshot:
    moment: Moment
    predicted: np.ndarray


@dataclass(frozen=True, eq=False)
class Replay:
    """A run's checkpoints on its validation pixels.

    Predictions are kept, not scores, so any partitioning can be shown at any moment. `base` and
    `kept` are positions in `snapshots`: the base model and the best model so far. The base of a
    `repair` is a finished map.
    """

    config: RunConfig
    legend: Legend
    labels: Observations
    snapshots: tuple[Snapshot, ...] = ()
    base: int = 0
    kept: int = 0
    repair: bool = False
    cross_validated: bool = False

    @property
    def history(self) -> tuple[Moment, ...]:
        return tuple(snapshot.moment for snapshot in self.snapshots)

    def compare(self, partitioning: Partitioning, position: int) -> tuple[Assessment, Assessment]:
        """The base model and the one at `position`, on one partitioning."""
        score = self.config.score
        moments = self.snapshots[self.base], self.snapshots[position]
        batches = [self.labels.predicting(each.predicted) for each in moments]
        base, other = tally_batches(score, [partitioning], batches)
        return assess(score, [partitioning], base), assess(score, [partitioning], other, base)
