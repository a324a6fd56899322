"""The decisions in the location paper's algorithms (He et al., SIGSPATIAL 2022), as arithmetic.

`gaps` are each partition's score minus the base model's overall score; NaN marks a partition that
is left out.
"""

from dataclasses import dataclass

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.geometry.partitioning import OUTSIDE

T_WAIT = 5
UP, DOWN = 1, -1


def referee_rates(gaps: np.ndarray, eta_max: float) -> np.ndarray:
    """Eq. 6, as its prose has it: the worst partition gets `eta_max`, and good ones get 0."""
    deficits = np.nan_to_num(-gaps).clip(min=0)
    return eta_max * ratio(deficits, deficits.max())


def bias_rates(gaps: np.ndarray, eta_max: float) -> np.ndarray:
    """Sec. 3.3.1: only the partitions that are already above the base model are trained."""
    return eta_max * (gaps > 0)


def fair_directions(gaps: np.ndarray) -> np.ndarray:
    """Eq. 7, with 0 for a partition that is left out. Bias wants the opposite."""
    return UP * (gaps <= 0) + DOWN * (gaps > 0)


def overlaps(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Which partitions of two partitionings share a pixel, from each pixel's two zones."""
    inside = (first != OUTSIDE) & (second != OUTSIDE)
    touching = np.zeros(shape, bool)
    touching[first[inside], second[inside]] = True
    return touching


def agreement(fair: np.ndarray, bias: np.ndarray, touching: np.ndarray) -> tuple[bool, np.ndarray]:
    """Def. 8 and Alg. 2, line 7, from two sets of directions and their `overlaps`.

    Partitions are taken from the partitioning with the smaller mean overlap. Returns whether that
    is the protected one, and for each of its partitions the agreed direction, or 0. A partition
    agrees if at least half of those that it overlaps want what it wants.
    """
    touching = touching & (fair != 0)[:, None] & (bias != 0)
    pairs = touching.sum()
    from_fair = bool(ratio(pairs, (fair != 0).sum()) < ratio(pairs, (bias != 0).sum()))
    own, others, votes = (fair, bias, touching) if from_fair else (bias, fair, touching.T)
    return from_fair, own * (own * (votes @ others) >= 0)


@dataclass
class Reconditioning:
    """Alg. 1, lines 11 to 20: when to check the overall score, and when to restore it."""

    t_wait: int = 0

    @property
    def due(self) -> bool:
        return self.t_wait <= 0

    def end_epoch(self, *, found_within_alpha: bool) -> None:
        self.t_wait = (T_WAIT if found_within_alpha else self.t_wait) - 1
