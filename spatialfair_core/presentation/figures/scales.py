"""Colour-blind-safe scales, shared by the maps that are compared, and their legends."""

import html
import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import ImageColor
from plotly.colors import diverging, sequential

from spatialfair_core.metrics.units import POINTS, Unit
from spatialfair_core.names import capitalised

_SCORE_COLOURS = tuple(sequential.Viridis)
_CHANGE_COLOURS = tuple(diverging.PuOr[1:-1])


@dataclass(frozen=True)
class Scale:
    """A colour scale. Values beyond either end take that end's colour."""

    low: float = 0
    high: float = 1
    stops: tuple[str, ...] = _SCORE_COLOURS
    unit: Unit = POINTS

    @classmethod
    def around(cls, scores: np.ndarray, unit: Unit = POINTS, *, may_fall: bool = False) -> Self:
        """Round ends that hold these scores, with some room for them to move."""
        known, stops = scores[~np.isnan(scores)], _SCORE_COLOURS[:: unit.sign]
        if not len(known):
            return cls(unit=unit)
        steps = 1 / unit.step(known.max())
        low, high = math.floor(steps * known.min() - 0.5), math.ceil(steps * known.max() + 0.5)
        low -= 2 if may_fall else 0
        return cls(max(0, low / steps), min(unit.highest, high / steps), stops, unit)

    @classmethod
    def of_change(cls, overall: float | None = None, unit: Unit = POINTS) -> Self:
        """Ten points each way or, in a unit with no top, half of the `overall` score."""
        reach = unit.highest / 10 if math.isfinite(unit.highest) else (overall or 1) / 2
        return cls(-reach, reach, _CHANGE_COLOURS[:: unit.sign], unit)

    @property
    def signed(self) -> bool:
        return self.low < 0

    def colours(self, values: np.ndarray) -> list[str | None]:
        """None for NaN."""
        positions = np.linspace(self.low, self.high, len(self.stops))
        channels = np.array([ImageColor.getrgb(stop) for stop in self.stops]).T
        known = np.nan_to_num(values)
        rgb = np.column_stack([np.interp(known, positions, each) for each in channels]).round()
        return [
            None if missing else "#" + colour.tobytes().hex()
            for missing, colour in zip(np.isnan(values), rgb.astype(np.uint8), strict=True)
        ]

    def legend(self, title: str) -> str:
        """HTML for a colour bar, with the key to partitions that are left out."""
        low, middle, high = (
            re.sub(r"\.0+$", "", self.unit.format(value, self.signed))
            for value in (self.low, (self.low + self.high) / 2, self.high)
        )
        words = ("lost", "gained") if self.signed else ("worse", "better")
        left, right = words[:: self.unit.sign]
        ticks = (
            f"{'≤ ' if self.low else ''}{low} {left}",
            "0" if self.signed else middle,
            f"{right} {'≥ ' if self.high < self.unit.highest else ''}{high}",
        )
        return (
            '<div style="display:flex;gap:1em;align-items:start;font-size:.85rem;flex-wrap:wrap">'
            f"<span>{html.escape(capitalised(title))}, in {self.unit.name}</span>"
            '<div style="flex:1;min-width:12em;max-width:26em"><div style="height:.8em;'
            f'margin-top:.4em;background:linear-gradient(to right,{",".join(self.stops)})"></div>'
            '<div style="display:flex;justify-content:space-between">'
            f"{''.join(f'<span>{tick}</span>' for tick in ticks)}</div></div>"
            '<span><span style="border:1px dashed grey;padding:0 .6em;margin-right:.4em"></span>'
            "too small to score</span></div>"
        )
