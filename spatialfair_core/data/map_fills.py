"""Which values of a map and its reference mean "no data", where neither file says so."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spatialfair_core.data.class_matching import kappa
from spatialfair_core.data.fills import fill_notes, likely_fills, unclear_fill, without_usual_nodata
from spatialfair_core.data.labels import LabelOptions, is_field_data, stated_classes
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.observations import MASKED
from spatialfair_core.io.fill_values import Meaning, is_margin, only_frames

_ALIKE_KAPPA = 0.1


@dataclass(frozen=True, eq=False)
class _Sampled:
    """A thinned raster of positions in `values`. The user calls the values `classes` classes."""

    path: Path
    values: list[int]
    pixels: np.ndarray
    classes: Collection[int]
    meanings: dict[int, Meaning]

    @property
    def empty(self) -> np.ndarray:
        return self.pixels == MASKED

    def holds(self, value: int) -> np.ndarray:
        return self.pixels == self.values.index(value)


def without_fills(
    layers: list[Layer], paths: list[Path], matched: list[list[int]], options: LabelOptions
) -> tuple[list[Layer], list[str]]:
    """A reference and then its maps, and notes. Asks where the files cannot tell.

    Each layer's `matched` values are classes.
    """
    stated = stated_classes(options)
    cleaned, samples, notes = [], [], []
    for layer, path, own in zip(layers, paths, matched, strict=True):
        layer, assumed = without_usual_nodata(layer, path, stated)
        # The fills of field data have gone already.
        classes = layer.legend.values if is_field_data(path) else stated + own
        meanings = likely_fills(layer.legend, classes)
        samples.append(_Sampled(path, layer.legend.values, layer.preview, classes, meanings))
        cleaned.append(layer)
        notes += assumed
    reference, *maps = samples
    true_fills = [
        value
        for value, meaning in reference.meanings.items()
        if _is_reference_fill(value, meaning, reference, maps)
    ]
    true_classes, ignore = {*reference.values} - {*true_fills}, options.get("ignore") or ()
    fills = [true_fills, *(_map_fills(each, true_classes, ignore) for each in maps)]
    notes += [n for path, own in zip(paths, fills, strict=True) for n in fill_notes(own, path)]
    return [each.without(own) for each, own in zip(cleaned, fills, strict=True)], notes


def _is_reference_fill(
    value: int, meaning: Meaning, reference: _Sampled, maps: Sequence[_Sampled]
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


def _compare(value: int, reference: _Sampled, mapped: _Sampled) -> Meaning:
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


def _map_fills(mapped: _Sampled, true_classes: set[int], ignore: Collection[int]) -> list[int]:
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
