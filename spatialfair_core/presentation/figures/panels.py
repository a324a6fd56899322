"""Several small plots in a row. Plotly's own subplot builder is too slow for live updates."""

import html
from dataclasses import dataclass, field
from typing import Any

import plotly.graph_objects as go

# As on the maps, blue is better and orange worse.
BLUE, ORANGE, NEUTRAL, GREY = "#2b8cbe", "#e66f1e", "#8e6bbf", "#8a8f98"
BAND = "rgba(0,158,115,0.16)"

Spec = dict[str, Any]


@dataclass(frozen=True)
class Panel:
    """One plot in a row.

    Traces and shapes are Plotly's dictionaries, without their axis references.
    """

    title: str
    traces: list[Spec]
    x_axis: Spec = field(default_factory=dict)
    y_axis: Spec = field(default_factory=dict)
    shapes: list[Spec] = field(default_factory=list)


def level(y: float, **style: Any) -> Spec:
    """A dashed line across a panel."""
    line = {"color": GREY, "dash": "dash", "width": 1}
    return _line("x", "y", y) | {"line": line} | style


def mark(x: float, **style: Any) -> Spec:
    """A line from the top of a panel to its bottom."""
    return _line("y", "x", x) | {"line": {"color": GREY, "width": 1}} | style


def _line(along: str, across: str, at: float) -> Spec:
    ends = {f"{along}0": 0, f"{along}1": 1, f"{across}0": at, f"{across}1": at}
    return {"type": "line", f"{along}ref": f"{{{along}}} domain", **ends}


def row_of(panels: list[Panel], height: int = 230, **layout: Any) -> go.Figure:
    traces, shapes, titles, gap = [], [], [], 0.06
    width = (1 - gap * (len(panels) - 1)) / len(panels)
    for index, panel in enumerate(panels):
        suffix, left = str(index + 1) if index else "", index * (width + gap)
        x, y = f"x{suffix}", f"y{suffix}"
        traces += [{"type": "scatter", **trace, "xaxis": x, "yaxis": y} for trace in panel.traces]
        for shape in panel.shapes:
            refs = {f"{a}ref": shape.get(f"{a}ref", f"{{{a}}}").format(x=x, y=y) for a in "xy"}
            shapes.append({"layer": "below", **shape, **refs})
        domain = [left, min(1, left + width)]
        layout[f"xaxis{suffix}"] = {"domain": domain, "anchor": y, **panel.x_axis}
        layout[f"yaxis{suffix}"] = {"anchor": x, **panel.y_axis}
        place = {"xref": "paper", "yref": "paper", "x": left, "y": 1}
        anchors = {"xanchor": "left", "yanchor": "bottom", "showarrow": False}
        titles.append({"text": plain(panel.title), **place, **anchors})
    defaults = {"margin": {"l": 0, "r": 8, "t": 28, "b": 0}, "showlegend": False, "height": height}
    layout = defaults | layout | {"shapes": shapes, "annotations": titles}
    return go.Figure({"data": traces, "layout": layout})


def plain(text: str) -> str:
    """Plotly reads some HTML in its labels, and users' text must stay text."""
    return html.escape(text, quote=False)
