"""Training with and without the penalty (the shift paper's Figs. 2 and 3), and a moving mix."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from spatialfair_core.guarantees.guarantee import Contender, Sweep
from spatialfair_core.presentation.figures.panels import (
    BAND,
    BLUE,
    GREY,
    NEUTRAL,
    ORANGE,
    Panel,
    Spec,
    level,
    mark,
    plain,
    row_of,
)

_STYLES = (
    {"color": NEUTRAL, "width": 3},
    {"color": GREY, "dash": "dash"},
    {"color": GREY, "dash": "dot"},
)
_BAND: Spec = {"type": "rect", "fillcolor": BAND, "line": {"width": 0}}
_LEGEND = {"showlegend": True, "legend": {"orientation": "h", "y": -0.3}}


def training_curves(contenders: Sequence[Contender], epsilon: float) -> list[go.Figure]:
    """On the candidate's rows, each under the mix that it trains for."""
    curves = {each.name: np.array(each.curve).T for each in contenders}
    axis = {"title": {"text": "Training, %"}, "range": [0, 100]}
    gaps = _lines({name: (curve[0], curve[2]) for name, curve in curves.items()})
    accuracies = _lines({name: (curve[0], curve[1]) for name, curve in curves.items()})
    panels = [
        Panel("Gap, in points", gaps, axis, shapes=[_limit(epsilon)]),
        Panel("Accuracy, %", accuracies, axis),
    ]
    return [row_of([each], 300, **_LEGEND) for each in panels]


def sweep_curves(sweep: Sweep, epsilon: float, share: float) -> list[go.Figure]:
    """The green band is the range that the test covered, and the line is the slider."""
    stratum, shares = sweep.stratum, sweep.shares
    axis = {"title": {"text": plain(f"Share of {stratum.name}, % (now {100 * stratum.now:.0f})")}}
    marks = [mark(100 * stratum.low - 0.8, x1=100 * stratum.high + 0.8, **_BAND), mark(100 * share)]
    gaps = _lines({name: (shares, each) for name, each in sweep.gaps.items()})
    accuracies = _lines({name: (shares, each) for name, each in sweep.accuracies.items()})
    panels = [
        Panel("Gap, in points", gaps, axis, {"rangemode": "tozero"}, [*marks, _limit(epsilon)]),
        Panel("Accuracy, %", accuracies, axis, shapes=marks),
    ]
    return [row_of([each], 350, **_LEGEND) for each in panels]


def expiry_curve(sweep: Sweep, epsilon: float, percent: int, stratum: str) -> go.Figure:
    """One model's gap, with a dot at `percent` and a line at the present share."""
    (gaps,) = sweep.gaps.values()
    curve = _lines({"Gap": (sweep.shares, gaps)})
    dot = {"x": [percent], "y": [100 * gaps[percent]], "mode": "markers", "hoverinfo": "skip"}
    today = mark(
        100 * sweep.stratum.now,
        label={
            "text": "when certified",
            "textposition": "end",
            "textangle": 0,
            "xanchor": "left",
            "yanchor": "top",
        },
    )
    panel = Panel(
        "The gap between the groups' chances of a yes",
        [
            *curve,
            dot | {"marker": {"color": ORANGE if gaps[percent] > epsilon else BLUE, "size": 14}},
        ],
        {"title": {"text": plain(f"Share of {stratum}, %")}, "range": [-2, 102]},
        {"title": {"text": "points"}, "rangemode": "tozero"},
        [level(100 * epsilon, y0=0, **_BAND), today, _limit(epsilon)],
    )
    return row_of([panel], 320)


def rate_bars(rates: Mapping[str, float], title: str) -> go.Figure:
    """A share for each group."""
    bars = {
        "type": "bar",
        **{"x": [plain(name) for name in rates], "y": [100 * each for each in rates.values()]},
        **{"marker": {"color": NEUTRAL}, "texttemplate": "%{y:.1f}%", "hoverinfo": "skip"},
    }
    return row_of([Panel(title, [bars], {"type": "category"}, {"ticksuffix": "%"})], 400)


def _limit(epsilon: float) -> Spec:
    return level(
        100 * epsilon, label={"text": "allowed", "textposition": "start", "yanchor": "bottom"}
    )


def _lines(series: dict[str, tuple[np.ndarray, np.ndarray]]) -> list[Spec]:
    """Both axes are given as shares, and drawn in percent."""
    shared = {"mode": "lines", "hovertemplate": "%{y:.1f}"}
    return [
        {"x": 100 * x, "y": 100 * y, "name": name, "line": style, **shared}
        for (name, (x, y)), style in zip(series.items(), _STYLES, strict=False)
    ]
