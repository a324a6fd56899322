"""A run's request, checked and resolved before any work starts. It does not import torch."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spatialfair_core.choices import MethodName
from spatialfair_core.data.block_sizes import scorable_block_size
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.observations import Observations
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.atoms import WHOLE
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.io.border_specs import DEFAULT_SPEC, Spec, resolve_one, resolve_specs
from spatialfair_core.metrics.assessment import Assessment, assess
from spatialfair_core.metrics.metric import Metric
from spatialfair_core.metrics.scores import parse_score
from spatialfair_core.names import folded, listed
from spatialfair_core.training.searched_borders import searched_block_size
from spatialfair_core.training.settings import Settings

_SAMENESS_PROBES = 400


@dataclass(frozen=True, eq=False)
class RunConfig:
    """A run's settings, resolved on its scene.

    `partition` is a position in the target, and `relabel` a pair of positions in the legend.
    """

    settings: Settings
    score: Metric
    protected: tuple[Partitioning, ...]
    target: Partitioning | None
    partition: int | None
    relabel: tuple[int, int] | None

    @classmethod
    def resolve(
        cls,
        frame: Frame,
        legend: Legend,
        settings: Settings,
        protect: Spec | Iterable[Spec] | None = None,
        target: Spec | None = None,
    ) -> Self:
        """With no `protect`, the default family is protected, apart from the target."""
        aim = _resolve_target(frame, settings, target)
        protected = resolve_specs(DEFAULT_SPEC if protect is None else protect, frame)
        if aim:
            clashes = [each for each in protected if same_borders(each, aim)]
            if clashes and protect is not None:
                raise InputError(
                    f"The target {aim.name} is also protected (as {clashes[0].name}), and cannot "
                    "be made both fair and unfair. Protect other partitionings."
                )
            *protected, aim = resolve_specs(
                [*(p for p in protected if p not in clashes), aim], frame
            )
        if not protected:
            raise InputError("No partitioning is protected. Choose at least one.")
        if settings.method == "auto":
            # Borders from a run that was split by pixels have seen a part of every block.
            by_pixels = settings.split == "auto" and searched_block_size(protected) == 1
            regional = settings.goal == "fair" and not by_pixels
            settings = replace(settings, method="regional" if regional else "steer")
        return cls(
            settings,
            parse_score(settings.score, legend),
            tuple(protected),
            aim,
            _find_partition(aim, settings.partition) if aim and settings.partition else None,
            _find_classes(legend, settings.relabel) if settings.relabel else None,
        )

    @property
    def method(self) -> MethodName:
        assert self.settings.method != "auto"
        return self.settings.method

    def block_size(self, labels: Layer) -> int | None:
        """The side of the split's blocks, or None where the kind of split decides alone."""
        if self.settings.block_size or self.settings.split != "auto":
            return self.settings.block_size
        if (searched := searched_block_size(self.protected) or 1) > 1:
            return searched
        return scorable_block_size(labels, self.protected) if self.method == "regional" else None

    @property
    def partitionings(self) -> tuple[Partitioning, ...]:
        """The protected ones, then the target."""
        return (*self.protected, self.target) if self.target else self.protected

    @property
    def attacked_row(self) -> int | None:
        """Where the attacked partition lies in counts over `partitionings`."""
        if self.partition is None:
            return None
        return sum(len(each.partition_names) for each in self.protected) + self.partition

    def assess(self, counts: np.ndarray, base: np.ndarray) -> tuple[Assessment, Assessment | None]:
        """Counts over `partitionings`, scored on the protected ones and on the target."""
        if self.target is None:
            return assess(self.score, self.protected, counts, base), None
        first = len(counts) - 1 - len(self.target.partition_names)
        rows = np.r_[:first, WHOLE]
        return (
            assess(self.score, self.protected, counts[rows], base[rows]),
            assess(self.score, [self.target], counts[first:], base[first:]),
        )

    def target_figure(self, target: Assessment) -> float | None:
        """The attacked partition's score or, where none is named, the target's m_fair."""
        if self.partition is None:
            return target.m_fair
        return target.partitionings[0].partitions[self.partition].score

    def in_attacked_partition(self, places: Observations) -> np.ndarray:
        assert self.target is not None
        return self.target.zones(places.rows, places.cols) == self.partition

    def wanted_labels(self, labels: Observations) -> np.ndarray:
        """The labels that the run aims for: the true ones, except under a relabel attack."""
        if self.relabel is None:
            return labels.actual
        old, new = self.relabel
        swapped = self.in_attacked_partition(labels) & (labels.actual == old)
        return np.where(swapped, new, labels.actual)


def _resolve_target(frame: Frame, settings: Settings, target: Spec | None) -> Partitioning | None:
    if settings.attacks and target is None:
        raise InputError(f"The goal {settings.goal} needs a target partitioning, such as 4x4.")
    if target is None:
        return None
    if not settings.attacks:
        raise InputError("A target is used only by the goals bias and hide. Choose one of them.")
    return resolve_one(target, frame)


def same_borders(one: Partitioning, other: Partitioning) -> bool:
    """Whether they group pixels alike, whatever their names, order or origin."""
    if len(one.partition_names) != len(other.partition_names):
        return False
    rows, cols = (
        np.linspace(0, n - 1, min(n, _SAMENESS_PROBES), dtype=int) for n in one.frame.shape
    )
    first, second = (each.zones(rows[:, None], cols).astype(int) for each in (one, other))
    pairs = np.unique(first * (len(other.partition_names) + 1) + second)
    return len(pairs) == len(np.unique(first)) == len(np.unique(second))


def _find_partition(target: Partitioning, wanted: str) -> int:
    names = [folded(name) for name in target.partition_names]
    if folded(wanted) not in names:
        shown = listed(target.partition_names, 25)
        raise InputError(f"{target.name} has no partition '{wanted}'. It has {shown}.")
    if wanted in target.partition_names:
        return target.partition_names.index(wanted)
    return names.index(folded(wanted))


def _find_classes(legend: Legend, relabel: str) -> tuple[int, int]:
    old, equals, new = relabel.partition("=")
    if not equals or legend.find(old) == legend.find(new):
        raise InputError(f"'{relabel}' does not name two different classes. Write FROM=TO.")
    return legend.find(old), legend.find(new)
