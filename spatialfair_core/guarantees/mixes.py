"""The future shares of the strata: known exactly, or only within intervals."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from spatialfair_core.errors import InputError

Share = float | tuple[float, float] | str
Mix = Mapping[str, Share]  # future shares, by the strata's names

MAX_STRATA = 60

_ROUNDING = 0.005
_RANDOM_CORNERS = 100
_LEADS, _CLIMBS, _MOST_TRANSFERS = 3, 30, 250
_FRACTIONS = np.array([1, 0.5, 0.2, 0.05])


@dataclass(frozen=True, eq=False)
class MixBox:
    """Every mix that adds up to 1 with each share between `low` and `high`."""

    names: tuple[str, ...]
    current: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def around(cls, names: Sequence[str], current: np.ndarray, shares: Mapping[int, Share]) -> Self:
        """Strata that `shares` does not list divide the rest in their present proportions.

        A share is a number, a (low, high) pair, or text: 0.15, 15%, 0.1:0.2, or +20% for "may
        grow by up to a fifth".
        """
        if len(names) > MAX_STRATA:
            raise InputError(
                f"What shifts has {len(names):,} different values, and the limit is {MAX_STRATA}. "
                "Group them into bands first."
            )
        low, high = np.zeros((2, len(names)))
        for position, share in shares.items():
            low[position], high[position] = _interval(names[position], share, current[position])
        rest = current * ~np.isin(np.arange(len(names)), list(shares))
        if low.sum() > 1 + _ROUNDING or (not rest.any() and high.sum() < 1 - _ROUNDING):
            listed = ", ".join(
                f"{names[at]} {low[at]:g}" + (f" to {high[at]:g}" if high[at] > low[at] else "")
                for at in shares
            )
            total = low.sum() if low.sum() > 1 else high.sum()
            raise InputError(
                f"The mix adds up to {total:g}, and not to 1: {listed}. Correct the shares."
            )
        if rest.any():
            rest /= rest.sum()
            low, high = low + rest * max(0, 1 - high.sum()), high + rest * max(0, 1 - low.sum())
        return cls(tuple(names), current, low / max(1, low.sum()), high / min(1, high.sum()))

    @property
    def is_exact(self) -> bool:
        return bool(min(1 - self.low.sum(), self.high.sum() - 1) < 1e-9)

    @property
    def centre(self) -> np.ndarray:
        room = self.high - self.low
        return self.low + room * (1 - self.low.sum()) / max(room.sum(), 1e-12)

    def corners(self, priorities: np.ndarray) -> np.ndarray:
        """For each row of (n, strata) priorities, the mix that favours the highest first."""
        order = np.argsort(-priorities, axis=1)
        room = (self.high - self.low)[order]
        given = np.clip(1 - self.low.sum() - (room.cumsum(axis=1) - room), 0, room)
        return self.low + np.take_along_axis(given, np.argsort(order, axis=1), axis=1)

    def promising(self, pieces: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The centre, and the corners that the highest pieces slope towards.

        `pieces` maps (mixes, strata) to (mixes, pieces).
        """
        centre = self.centre
        if self.is_exact:
            return centre[None]
        values = pieces(np.vstack([centre, centre + 1e-4 * np.eye(len(centre))]))
        slopes = (values[1:] - values[0]).T / 1e-4
        corners = self.corners(slopes)
        expected = values[0] + ((corners - centre) * slopes).sum(axis=1)
        return np.unique(
            np.vstack([centre, corners[np.argsort(-expected)[:_RANDOM_CORNERS]]]).round(12), axis=0
        )

    def worst(self, pieces: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The one mix at which some piece is highest. It need not be a corner."""
        if self.is_exact:
            return self.centre
        rng = np.random.default_rng(0)
        random = self.corners(rng.random((_RANDOM_CORNERS, len(self.names))))
        starts = np.unique(np.vstack([self.promising(pieces), random]).round(12), axis=0)
        values = pieces(starts)
        leads = np.argsort(-values.max(axis=0))[:_LEADS]
        ends = np.array(
            [
                self._climb(starts[start], pieces, piece, rng)
                for piece in leads
                for start in np.argsort(-values[:, piece])[:2]
            ]
        )
        return ends[pieces(ends).max(axis=1).argmax()]

    def _climb(
        self,
        mix: np.ndarray,
        pieces: Callable[[np.ndarray], np.ndarray],
        piece: int,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Move share from one stratum to another for as long as that raises the piece."""
        unit = np.eye(len(mix))
        for _ in range(_CLIMBS):
            room = np.minimum((mix - self.low)[:, None], self.high - mix) * (1 - unit)
            source, sink = rng.permutation(np.argwhere(room > 1e-9))[:_MOST_TRANSFERS].T
            moves = (unit[sink] - unit[source]) * room[source, sink, None]
            nearby = np.vstack(
                [mix, (mix + _FRACTIONS[:, None, None] * moves).reshape(-1, len(mix))]
            )
            values = pieces(nearby)[:, piece]
            if values.max() <= values[0] + 1e-7:
                break
            mix = nearby[values.argmax()]
        return mix


def parse_mix(items: Sequence[str]) -> dict[str, Share]:
    """VALUE=SHARE texts, as the command line takes them."""
    pairs = [item.rpartition("=") for item in items]
    for (name, _, _), item in zip(pairs, items, strict=True):
        if not name or [each[0] for each in pairs].count(name) > 1:
            raise InputError(f"'{item}': give each value once, as VALUE=SHARE or VALUE=LOW:HIGH.")
    return {name: share for name, _, share in pairs}


def _interval(name: str, share: Share, current: float) -> tuple[float, float]:
    try:
        if isinstance(share, str):
            ends = [_number(end, current) for end in share.split(":")]
            if len(ends) == 1 and re.match(r"\s*[-+]", share):
                ends = sorted([current, min(1, ends[0])])
        else:
            ends = np.atleast_1d(share).astype(float).tolist()
        if len(ends) <= 2 and 0 <= ends[0] <= ends[-1] <= 1:
            return ends[0], ends[-1]
    except ValueError:
        pass
    raise InputError(
        f"The share of {name}, {share}, cannot be used. Write 0.15 or 15%, an interval such as "
        "0.1:0.2, or a change such as +20%."
    )


def _number(text: str, current: float) -> float:
    text = text.strip().replace(",", ".")
    if not text.endswith("%"):
        return float(text)
    fraction = float(text[:-1]) / 100
    return current * (1 + fraction) if text[0] in "+-" else fraction
