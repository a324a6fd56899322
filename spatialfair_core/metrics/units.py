"""Units: how a score is written, how far it can go, and which way is better."""

import math
from abc import ABC, abstractmethod


class Unit(ABC):
    """The scale on which a score is read.

    Values run from 0 to `highest`, and are shown times `factor`. `sign` is 1 where higher is
    better, and -1 where lower is. `key` tells a reader so.
    """

    name: str
    key: str
    highest: float
    factor: float
    sign: int

    @abstractmethod
    def number(self, value: float, sign: str) -> str: ...

    @abstractmethod
    def step(self, largest: float) -> float:
        """What the ends of a colour scale are rounded to."""

    def format(self, value: float | None, signed: bool = False) -> str:
        if value is None:
            return "n/a"
        return self.number(value, "+" if signed else "").replace("-", "−")

    def amount(self, value: float | None, signed: bool = False) -> str:
        """A value in a sentence."""
        return self.format(value, signed)

    def label(self, value: float) -> str:
        """A value on a map."""
        return self.format(value)

    @property
    def worse(self) -> str:
        return "lower" if self.sign > 0 else "higher"

    @property
    def worst(self) -> str:
        return "lowest" if self.sign > 0 else "highest"


class Points(Unit):
    """A share, shown from 0 to 100."""

    name, highest, factor, sign = "points", 1, 100, 1
    key = "Scores are in points, from 0 to 100."

    def number(self, value: float, sign: str) -> str:
        return f"{100 * value:{sign}z.1f}"

    def step(self, largest: float) -> float:
        return 0.05

    def amount(self, value: float | None, signed: bool = False) -> str:
        return f"{self.format(value, signed)} points"

    def label(self, value: float) -> str:
        return f"{100 * value:.0f}"


class ErrorSize(Unit):
    """The size of an error, in the units of what was measured."""

    name, highest, factor, sign = "the labels' units", math.inf, 1, -1
    key = "Scores are errors, in the units of the labels, so lower is better."

    def number(self, value: float, sign: str) -> str:
        decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
        return f"{value:{sign}z,.{decimals}f}"

    def step(self, largest: float) -> float:
        return 10.0 ** math.floor(math.log10(largest or 1) - 1)


POINTS, ERROR_SIZE = Points(), ErrorSize()
points = POINTS.format
