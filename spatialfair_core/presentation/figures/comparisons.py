"""A comparison of methods, after the location paper's Fig. 5."""

from collections.abc import Callable

import numpy as np
import plotly.graph_objects as go

from spatialfair_core.data.legend import default_colour
from spatialfair_core.presentation.figures.panels import GREY, Panel, Spec, level, plain, row_of
from spatialfair_core.store.comparison import BASE, TITLES, Comparison, Trial

_SYMBOLS = ("square", "star", "circle", "diamond", "triangle-up", "triangle-down", "x", "cross")
_COLOURS = (GREY, *map(default_colour, (7, 4, 0, 2, 6, 1, 5)))
_MOST_PANELS = 4
_LEGEND = {"showlegend": True, "legend": {"orientation": "h", "y": -0.22}}

Figure = Callable[[Trial], float | None]


def method_scores(comparison: Comparison, alpha: float) -> list[go.Figure]:
    """Protected scores, the goal's own figure and the overall score. Whiskers span the seeds."""
    protected = list(comparison.trials[0].protected)
    shown: dict[str, Figure] = {"Protected: average gap": lambda trial: trial.m_fair}
    if comparison.settings.attacks and len(protected) <= _MOST_PANELS:
        shown = {f"Protected {name}: gap": _protected(name) for name in protected}
    if comparison.settings.goal != "level":
        shown[comparison.aim.title] = comparison.aim.of
    if not comparison.settings.attacks:
        shown["Lowest partition"] = lambda trial: trial.worst
    shown[f"Overall {comparison.score_title}"] = lambda trial: trial.overall

    panels: list[Panel] = []
    for title, figure in shown.items():
        values = {m: 100 * comparison.values(m, alpha, figure) for m in comparison.methods}
        traces = [
            _styled(method, mode="markers", x=[place], **_spread("y", [seeds]))
            for place, (method, seeds) in enumerate(values.items())
            if len(seeds)
        ]
        axis = {"range": [-0.7, len(values) - 0.3], "zeroline": False, "tickangle": -50}
        axis |= {"tickvals": [*range(len(values))], "ticktext": [TITLES[each] for each in values]}
        unit = {} if panels else {"title": {"text": "points"}}
        panels.append(Panel(title, traces, axis, unit, [level(values[BASE].mean())]))
    return [row_of([each], height=330) for each in panels]


def trade_off(comparison: Comparison) -> go.Figure:
    """The goal's figure against the overall score, with one point for each α."""
    aim, traces = comparison.aim, []
    for method in comparison.methods:
        alphas = [a for a in comparison.alphas if len(comparison.values(method, a, aim.of))]
        alphas = alphas[:1] if method == BASE else alphas
        overall = [100 * comparison.values(method, a, lambda trial: trial.overall) for a in alphas]
        figures = [100 * comparison.values(method, a, aim.of) for a in alphas]
        labels = ["" if method == BASE or len(alphas) == 1 else f"α {100 * a:g}" for a in alphas]
        text = {"mode": "lines+markers+text", "text": labels, "textposition": "top right"}
        traces.append(_styled(method, **text, **_spread("x", overall), **_spread("y", figures)))
    x_title, y_title = f"Overall {comparison.score_title}", aim.title
    axes = ({"title": {"text": plain(f"{title}, in points")}} for title in (x_title, y_title))
    return row_of([Panel("", traces, *axes)], height=380, **_LEGEND)  # type: ignore[arg-type]


def _protected(name: str) -> Figure:
    return lambda trial: trial.protected[name]


def _spread(axis: str, by_point: list[np.ndarray]) -> Spec:
    means = np.array([seeds.mean() for seeds in by_point])
    above, below = [s.max() for s in by_point] - means, means - [s.min() for s in by_point]
    whiskers = {"array": above.tolist(), "arrayminus": below.tolist(), "thickness": 1}
    return {axis: means.tolist(), f"error_{axis}": whiskers}


def _styled(method: str, **trace: object) -> Spec:
    style = list(TITLES).index(method)
    return trace | {
        "name": TITLES[method],
        "marker": {"color": _COLOURS[style], "symbol": _SYMBOLS[style], "size": 11},
        "line": {"color": _COLOURS[style]},
        "hovertemplate": "%{y:.1f} points",
    }
