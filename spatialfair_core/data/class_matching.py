"""Bringing two maps with different legends to one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final, Literal

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.data.layers import MAX_CLASSES, Layer, confusion_matrix
from spatialfair_core.data.legend import LabelClass, Legend, default_colour
from spatialfair_core.data.observations import Observations
from spatialfair_core.data.sources import LayerPair
from spatialfair_core.errors import InputError
from spatialfair_core.names import listed

SAME: Final = "same"

_VALUES = r"(\*|-?\d+(?:,-?\d+)*|)"
_SAMPLE_SIDE = 500
_FOREIGN_SHARE = 0.5
_KAPPA_GAIN = 0.3
_SWAPPED, _LEAST_SWAPPED = 3, 5


@dataclass(frozen=True)
class Match:
    """One class: its values in the map, and in the reference. None is every value not listed.

    `rival` is its values in a second map.
    """

    name: str
    mapped: tuple[int, ...] | None
    reference: tuple[int, ...] | None
    rival: tuple[int, ...] | Literal["same"] | None = SAME

    def __str__(self) -> str:
        """As `parse_matches` reads it."""
        maps = [self.mapped] if self.rival == SAME else [self.mapped, self.rival]
        return f"{self.name}={'/'.join(map(_as_text, maps))}:{_as_text(self.reference)}"

    def for_map(self, position: int) -> "Match":
        """For the first map alone, or the second."""
        own = self.mapped if not position or self.rival == SAME else self.rival
        return replace(self, mapped=own, rival=SAME)


@dataclass(frozen=True, eq=False)
class Overlap:
    """How a map's classes lie on the reference's.

    `pixels` counts sampled pixels by reference class (rows) and a map's class (columns).
    """

    path: Path
    legend: Legend
    pixels: np.ndarray
    differs: bool


class LegendsDifferError(InputError):
    """A question: equal values seem to mean different classes.

    `maps` has an entry for each map, also for one whose legend agrees.
    """

    def __init__(self, message: str, reference: Legend, maps: list[Overlap]) -> None:
        super().__init__(
            message, "The map and its labels seem to have different legends. Load them anew."
        )
        self.reference, self.maps = reference, maps


def parse_matches(given: Sequence[str | Match]) -> list[Match]:
    matches = []
    for each in given:
        if isinstance(each, Match):
            matches.append(each)
        elif each != SAME:
            name, _, sides = each.rpartition("=")
            found = re.fullmatch(f"{_VALUES}(?:/{_VALUES})?:{_VALUES}", sides.replace(" ", ""))
            if not (name.strip() and found):
                raise InputError(
                    f"'{each}' is not a match. Write NAME=MAP VALUES:REFERENCE VALUES, such as "
                    "cleared=1,2,3:11,16 or cleared=1,2,3:*."
                )
            mapped, rival, reference = found.groups()
            match = Match(name.strip(), _as_values(mapped), _as_values(reference))
            matches.append(match if rival is None else replace(match, rival=_as_values(rival)))
    if len(matches) == 1 or len(matches) > MAX_CLASSES:
        raise InputError(
            f"Give from 2 to {MAX_CLASSES} matches, one for each class, such as forest=4:1 and "
            "rest=*:*.",
            f"From 2 to {MAX_CLASSES} classes must be scored. Give them different names.",
        )
    return matches


def listed_values(matches: list[Match], side: Literal["mapped", "reference"]) -> list[int]:
    return [value for match in matches for value in getattr(match, side) or ()]


def matched_legend(matches: list[Match]) -> Legend:
    """Classes become 1, 2, … in the order of `matches`."""
    return Legend(
        tuple(LabelClass(k + 1, m.name, default_colour(k)) for k, m in enumerate(matches))
    )


def matched_positions(
    legend: Legend, matches: list[Match], side: Literal["mapped", "reference"]
) -> dict[int, int]:
    """For each of a legend's values that some match lists, which one does."""
    positions: dict[int | None, int] = {}
    for position, match in enumerate(matches):
        values = getattr(match, side)
        if values and not {*values} & {*legend.values}:
            raise InputError(
                f"For {match.name}, the {side} raster has no value {listed(values)}; it has "
                f"{listed(legend.values)}. The order is NAME=MAP:REFERENCE. "
                "Leave a side empty for a class that it lacks."
            )
        for value in [None] if values is None else values:
            if positions.setdefault(value, position) != position:
                twice = "*" if value is None else value
                raise InputError(f"The {side} value {twice} is matched twice. List it once.")
    found = {c.value: positions.get(c.value, positions.get(None)) for c in legend.classes}
    return {value: position for value, position in found.items() if position is not None}


def check_same_legend(reference: Layer, maps: list[Layer], paths: list[Path]) -> None:
    """Raise where equal values evidently mean different things. The reference's path is first."""
    found = [_overlap(each, reference, path) for each, path in zip(maps, paths[1:], strict=True)]
    if not (other := next((each for each in found if each.differs), None)):
        return
    ours, theirs = (listed(e.values) for e in (other.legend, reference.legend))
    example = "forest=4:1 --match 'cleared=1,2,3:*'"
    if len(maps) > 1:
        example = "forest=1/40:1 --match 'cleared=*/*:*' (NAME=FIRST MAP/SECOND MAP:REFERENCE)"
    raise LegendsDifferError(
        f"{other.path.name} (values {ours}) and {paths[0].name} (values {theirs}) seem to have "
        f"different legends. Say which classes go together, as in --match {example}, or use "
        f"--match {SAME}.",
        reference.legend,
        found,
    )


def check_band_order(
    reference: Layer, mapped: Layer, paths: list[Path], band_values: list[int], *, sure: bool
) -> None:
    """Raise unless the `band_values` of probabilities are `sure`, and no other order fits better.

    The reference's path is first.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    found = _overlap(mapped, reference, paths[1])
    as_read = np.equal.outer(reference.legend.values, mapped.legend.values)
    best = np.zeros_like(as_read)
    best[linear_sum_assignment(found.pixels, maximize=True)] = True
    gained, lost = found.pixels[best & ~as_read].sum(), found.pixels[as_read & ~best].sum()
    # A weak model may confuse two classes more often than not, but seldom so lopsidedly.
    swapped = gained > _SWAPPED * lost + _LEAST_SWAPPED and gained > found.pixels.sum() / 100
    if sure and not swapped:
        return
    classes = [f"{c.value} ({c.name})" if c.is_named else c.value for c in reference.legend.classes]
    cause = "seem to be in another order than" if sure else "cannot be paired with"
    # The answer names bands by their numbers.
    bands = [
        LabelClass(at, f"Band {at}", default_colour(at)) for at in range(1, len(band_values) + 1)
    ]
    pixels = found.pixels[:, [mapped.legend.values.index(each) for each in band_values]]
    raise LegendsDifferError(
        f"The bands of {paths[1].name} {cause} the classes of {paths[0].name}: {listed(classes)}. "
        "Name each band after its class, or give --match NAME=BAND NUMBER:VALUE for each.",
        reference.legend,
        [Overlap(paths[1], Legend((*bands,)), pixels, differs=True)],
    )


def _overlap(mapped: Layer, reference: Layer, path: Path) -> Overlap:
    step = 1 + max(reference.frame.shape) // _SAMPLE_SIDE
    batch = LayerPair(reference, mapped).read(reference.frame.all_rows)
    if batch.is_strip:
        thin = np.s_[::step, ::step]
        batch = Observations(batch.rows, batch.cols, batch.actual[thin], batch.predicted[thin])
    ours, theirs = mapped.legend.values, reference.legend.values
    matrix = confusion_matrix(replace(batch, weights=None), MAX_CLASSES)
    overlap = matrix[: len(theirs), : len(ours)]
    if not overlap.any():
        return Overlap(path, mapped.legend, overlap, differs=False)
    as_given = np.equal.outer(theirs, ours)
    foreign = overlap[:, ~as_given.any(axis=0)].sum() > _FOREIGN_SHARE * overlap.sum()
    likeliest = np.eye(len(theirs), dtype=bool)[:, overlap.argmax(axis=0)]
    recoded = kappa(overlap, likeliest) > kappa(overlap, as_given) + _KAPPA_GAIN
    return Overlap(path, mapped.legend, overlap, bool(foreign or recoded))


def kappa(overlap: np.ndarray, agrees: np.ndarray) -> float:
    """Agreement beyond chance, if these pairs of classes count as equal."""
    shares = ratio(overlap, overlap.sum())
    chance = np.outer(shares.sum(axis=1), shares.sum(axis=0))[agrees].sum()
    return float(ratio(shares[agrees].sum() - chance, 1 - chance))


def _as_text(values: Sequence[int] | None) -> str:
    return "*" if values is None else ",".join(map(str, values))


def _as_values(text: str) -> tuple[int, ...] | None:
    return None if text == "*" else tuple(map(int, filter(None, text.split(","))))
