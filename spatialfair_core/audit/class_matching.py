"""Bringing two maps with different legends to one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from spatialfair_core.audit.counts import confusion_matrix
from spatialfair_core.audit.scores import ratio
from spatialfair_core.errors import InputError
from spatialfair_core.names import listed
from spatialfair_core.scenes.class_maps import MASKED, ClassMap
from spatialfair_core.scenes.legend import LabelClass, Legend, default_colour

SAME = "same"

_VALUES = r"(\*|-?\d+(?:,-?\d+)*|)"
_SAMPLE_SIDE = 500
_FOREIGN_SHARE = 0.5
_KAPPA_GAIN = 0.3


@dataclass(frozen=True)
class Match:
    """One class: its values in the map, and in the reference. None is every value not listed."""

    name: str
    mapped: tuple[int, ...] | None
    reference: tuple[int, ...] | None

    def __str__(self) -> str:
        """As `parse_matches` reads it."""
        sides = ("*" if v is None else ",".join(map(str, v)) for v in (self.mapped, self.reference))
        return f"{self.name}={':'.join(sides)}"


class LegendsDifferError(InputError):
    """`overlap` counts sampled pixels by reference class (rows) and mapped class (columns)."""

    def __init__(
        self, message: str, mapped: Legend, reference: Legend, overlap: np.ndarray
    ) -> None:
        super().__init__(message)
        self.mapped, self.reference, self.overlap = mapped, reference, overlap


def parse_matches(given: Sequence[str | Match]) -> list[Match]:
    matches = []
    for each in given:
        if isinstance(each, Match):
            matches.append(each)
        elif each != SAME:
            name, _, sides = each.rpartition("=")
            found = re.fullmatch(f"{_VALUES}:{_VALUES}", sides.replace(" ", ""))
            if not (name.strip() and found):
                raise InputError(
                    f"'{each}' is not a match. Write NAME=MAP VALUES:REFERENCE VALUES, such as "
                    "cleared=1,2,3:11,16 or cleared=1,2,3:*."
                )
            lists = [
                None if side == "*" else tuple(map(int, filter(None, side.split(","))))
                for side in found.groups()
            ]
            matches.append(Match(name.strip(), *lists))
    if len(matches) == 1 or len(matches) >= MASKED:
        raise InputError(
            f"Give from 2 to {MASKED - 1} matches, one for each class, such as forest=4:1 and "
            "rest=*:*."
        )
    return matches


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
        if values and not {*values} & {entry.value for entry in legend.classes}:
            raise InputError(
                f"For {match.name}, the {side} raster has no value {listed(values)}; it has "
                f"{listed(c.value for c in legend.classes)}. The order is NAME=MAP:REFERENCE. "
                "Leave a side empty for a class that it lacks."
            )
        for value in [None] if values is None else values:
            if positions.setdefault(value, position) != position:
                twice = "*" if value is None else value
                raise InputError(f"The {side} value {twice} is matched twice. List it once.")
    found = {c.value: positions.get(c.value, positions.get(None)) for c in legend.classes}
    return {value: position for value, position in found.items() if position is not None}


def check_same_legend(mapped: ClassMap, reference: ClassMap, *paths: Path) -> None:
    """Raise where equal values evidently mean different things."""
    overlap = class_overlap(mapped, reference)
    ours, theirs = ([entry.value for entry in each.legend.classes] for each in (mapped, reference))
    as_given = np.equal.outer(theirs, ours)
    foreign = overlap[:, ~as_given.any(axis=0)].sum() > _FOREIGN_SHARE * overlap.sum()
    likeliest = np.eye(len(theirs), dtype=bool)[:, overlap.argmax(axis=0)]
    if foreign or _kappa(overlap, likeliest) > _kappa(overlap, as_given) + _KAPPA_GAIN:
        raise LegendsDifferError(
            f"{paths[0].name} (values {listed(ours)}) and {paths[1].name} (values "
            f"{listed(theirs)}) seem to have different legends. Say which classes go together, "
            f"as in --match forest=4:1 --match 'cleared=1,2,3:*', or use --match {SAME}.",
            mapped.legend,
            reference.legend,
            overlap,
        )


def class_overlap(mapped: ClassMap, reference: ClassMap) -> np.ndarray:
    """Sampled pixels by reference class and mapped class."""
    step = 1 + max(reference.frame.shape) // _SAMPLE_SIDE
    truth, predicted = (each.classes[::step, ::step] for each in (reference, mapped))
    return confusion_matrix(truth, predicted)[: len(reference.legend), : len(mapped.legend)]


def _kappa(overlap: np.ndarray, agrees: np.ndarray) -> float:
    """Agreement beyond chance, if these pairs of classes count as equal."""
    shares = ratio(overlap, overlap.sum())
    chance = np.outer(shares.sum(axis=1), shares.sum(axis=0))[agrees].sum()
    return float(ratio(shares[agrees].sum() - chance, 1 - chance))
