"""Which values of a map and its reference mean "no data", where neither file says so."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spatialfair_core.data.class_matching import kappa
from spatialfair_core.data.fills import likely_fills, unclear_fill
from spatialfair_core.data.legend import Legend
from spatialfair_core.data.observations import MASKED
from spatialfair_core.io.fill_values import Meaning, is_margin, only_frames

_ALIKE_KAPPA = 0.1


@dataclass(frozen=True, eq=False)
class Sampled:
    """A thinned raster of positions in `legend`. The user calls the values `classes` classes."""

    path: Path
    legend: Legend
    pixels: np.ndarray
    classes: Collection[int]

    @property
    def values(self) -> list[int]:
        return self.legend.values

    @property
    def meanings(self) -> dict[int, Meaning]:
        return likely_fills(self.legend, self.classes)

    @property
    def empty(self) -> np.ndarray:
        return self.pixels == MASKED

    def holds(self, value: int) -> np.ndarray:
        return self.pixels == self.values.index(value)


def find_fills(
    reference: Sampled, maps: Sequence[Sampled], ignore: Collection[int]
) -> list[list[int]]:
    """The fill values of the reference, and then of each map. Asks where the files cannot tell."""
    fills = [
        value
        for value, meaning in reference.meanings.items()
        if _is_reference_fill(value, meaning, reference, maps)
    ]
    true_classes = {*reference.values} - {*fills}
    return [fills, *(_map_fills(each, true_classes, ignore) for each in maps)]


def _is_reference_fill(
    value: int, meaning: Meaning, reference: Sampled, maps: Sequence[Sampled]
) -> bool:
    if meaning in (Meaning.CLASS, Meaning.FILL):
        return meaning is Meaning.FILL
    verdicts = {_compare(value, reference, each) for each in maps if value in each.values}
    if not verdicts and not _share_a_legend(reference.values, maps[0].values):
        verdicts = {meaning}  # that a map in another legend lacks the value shows nothing
    if Meaning.CLASS in verdicts:
        return False
    if Meaning.UNCLEAR in verdicts:
        raise unclear_fill(value, reference.path)
    return True


def _compare(value: int, reference: Sampled, mapped: Sampled) -> Meaning:
    """A class is predicted where it is, with mistakes. A fill lies along the edge."""
    true, predicted = reference.holds(value), mapped.holds(value)
    if not predicted.any():  # too rare to be seen in the sample
        return Meaning.UNCLEAR if true.any() else Meaning.CLASS
    if only_frames(predicted | mapped.empty) and not only_frames(mapped.empty):
        return Meaning.FILL
    both = ~(reference.empty | mapped.empty)
    overlap = np.bincount(2 * true[both] + predicted[both], minlength=4).reshape(2, 2)
    strays, misses = overlap[0, 1], overlap[1, 0]
    alike = kappa(overlap, np.eye(2, dtype=bool)) > _ALIKE_KAPPA
    if not (alike and strays) and is_margin(predicted, mapped.empty):
        return Meaning.FILL
    return Meaning.CLASS if alike and (strays or misses) else Meaning.UNCLEAR


def _map_fills(mapped: Sampled, true_classes: set[int], ignore: Collection[int]) -> list[int]:
    fills = []
    for value, meaning in mapped.meanings.items():
        if meaning is Meaning.CLASS or (value in true_classes and meaning is not Meaning.FILL):
            continue
        settled = value in ignore or _share_a_legend(mapped.values, true_classes)
        if meaning is Meaning.UNCLEAR and not settled:
            raise unclear_fill(value, mapped.path)
        fills.append(value)
    # A map that has every true class, and 0 along its edge, was padded with zeros.
    spare_zero = 0 in mapped.values and 0 not in {*true_classes, *mapped.classes}
    if spare_zero and true_classes <= {*mapped.values} and is_margin(mapped.holds(0), mapped.empty):
        fills.append(0)
    return fills


def _share_a_legend(values: Collection[int], others: Collection[int]) -> bool:
    shared = len({*values} & {*others})
    return shared >= 2 and 2 * shared >= min(len(values), len(others))
