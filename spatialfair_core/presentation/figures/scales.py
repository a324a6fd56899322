"""Colour-blind-safe scales and their legends. Orange is always worse, and blue better."""

import html
import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import ImageColor
from plotly.colors import sequential

from spatialfair_core.metrics.units import POINTS, Unit
from spatialfair_core.names import capitalised

_WORSE_TO_BETTER = ("#a63603", "#e66f1e", "#fbbf86", "#f6f3ea", "#a9cfe5", "#4a97c9", "#0d4f94")
# Neither orange nor blue, since an amount is neither good nor bad.
_AMOUNTS = tuple(sequential.Greens[1:])
# One outlier would otherwise leave every other partition pale.
_HELD_PERCENT = 95


@dataclass(frozen=True)
class Scale:
    """A colour scale. Values beyond either end take that end's colour.

    It is of amounts, of scores around an overall score in its middle, or of `signed` changes.
    """

    low: float
    high: float
    stops: tuple[str, ...] = _AMOUNTS
    unit: Unit = POINTS
    signed: bool = False

    @classmethod
    def around(cls, overall: float | None, scores: np.ndarray, unit: Unit = POINTS) -> Self:
        """Centred on the `overall` score, and wide enough for nearly all of these scores."""
        centre = overall or 0
        gaps = np.abs(scores[~np.isnan(scores)] - centre)
        widest = float(np.percentile(gaps, _HELD_PERCENT)) if len(gaps) else 0
        step = unit.step(max(centre, widest))
        reach = step * max(1, math.ceil(widest / step))
        return cls(centre - reach, centre + reach, _WORSE_TO_BETTER[:: unit.sign], unit)

    @classmethod
    def of_change(cls, overall: float | None = None, unit: Unit = POINTS) -> Self:
        """Ten points each way or, in a unit with no top, half of the `overall` score."""
        reach = unit.highest / 10 if math.isfinite(unit.highest) else (overall or 1) / 2
        return cls(-reach, reach, _WORSE_TO_BETTER[:: unit.sign], unit, signed=True)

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

    def ticks(self, centre: str = "overall") -> tuple[str, str, str]:
        """The words under the left, the middle and the right. `centre` names the middle score."""
        if self.signed:
            left, right = ("lost", "gained")[:: self.unit.sign]
            reach = _short(self.unit.format(self.high))
            return f"{left} {reach}", "0", f"{right} {reach}"
        left, right = ("worse", "better")[:: self.unit.sign]
        reach = _short(self.unit.format((self.high - self.low) / 2))
        middle = self.unit.format((self.low + self.high) / 2)
        return f"{reach} {left}", f"{centre} {middle}", f"{reach} {right}"

    def legend(self, title: str, centre: str = "overall") -> str:
        """HTML for a colour bar of scores or changes, with the key to what is left out."""
        ticks = "".join(f"<span>{html.escape(tick)}</span>" for tick in self.ticks(centre))
        left_out = (
            '<span><span style="border:1px dashed grey;padding:0 .6em;margin-right:.4em"></span>'
            "too small to score</span>"
        )
        return (
            '<div class="legend" style="display:flex;gap:0 1em;font-size:.9rem;flex-wrap:wrap">'
            f"<span>{html.escape(capitalised(title))}, in {self.unit.name}</span>"
            '<div style="flex:1;min-width:12em;max-width:26em"><div style="height:.8em;'
            f'margin-top:.4em;background:linear-gradient(to right,{",".join(self.stops)})"></div>'
            f'<div style="display:flex;justify-content:space-between;gap:1em">{ticks}</div></div>'
            f"{'' if self.signed else left_out}</div>"
        )


def _short(number: str) -> str:
    return re.sub(r"\.0+$", "", number)
