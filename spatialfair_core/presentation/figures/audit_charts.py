"""Charts of how an audit's verdict depends on the borders, and of one partition."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from spatialfair_core.arrays import ratio
from spatialfair_core.audit.partition_detail import PartitionDetail
from spatialfair_core.audit.results import Audit
from spatialfair_core.data.legend import Legend
from spatialfair_core.districts.placing import NeutralGaps
from spatialfair_core.metrics.units import Unit
from spatialfair_core.names import distinct_names
from spatialfair_core.presentation.figures.panels import (
    GREY,
    NEUTRAL,
    ORANGE,
    Panel,
    mark,
    plain,
    row_of,
)
from spatialfair_core.presentation.findings.audit_findings import starred_gap

_MOST_CLASSES = 12
_PALE_TO_ORANGE = [[0, "#f6f3ea"], [1, ORANGE]]
_PALE_TO_GREEN = [[0, "#f4f9f4"], [1, "#1b6e42"]]


def _titled(text: str, **axis: object) -> dict[str, object]:
    return {"title": {"text": text}, **axis}


def grid_heat_map(audit: Audit, side: int) -> go.Figure:
    """m_fair for every (m, n) up to `side`. A star marks a gap beyond chance."""
    values, unit = np.full((side, side), np.nan), audit.score.unit
    labels, tips = np.full((2, side, side), "", object)
    for name, noise in audit.among_all.noise.items():
        cell, chance = tuple(int(n) - 1 for n in name.split("x")), noise.m_fair
        values[cell] = unit.factor * chance.observed
        labels[cell] = starred_gap(chance, unit)
        tips[cell] = f"By chance: {unit.format(chance.noise_floor)}<br>{chance.verdict}"
    sizes = list(range(1, side + 1))
    trace = {
        "type": "heatmap",
        **{"x": sizes, "y": sizes, "z": values, "zmin": 0, "zmax": np.fmax.reduce(values.ravel())},
        "colorscale": _PALE_TO_ORANGE,
        **{"text": labels.tolist(), "texttemplate": "%{text}", "hovertext": tips.tolist()},
        "hoverinfo": "text",
        "colorbar": {"title": {"text": unit.name}, "thickness": 12},
    }
    axes = _titled("Columns", dtick=1), _titled("Rows", dtick=1, autorange="reversed")
    return row_of([Panel("Average gap on each grid (* beyond chance)", [trace], *axes)], 360)


def shift_curve(audit: Audit, offsets: Sequence[float]) -> go.Figure:
    """One grid's m_fair at each offset, over its noise floor."""
    unit = audit.score.unit
    chances = [audit.noise.get(each.name) for each in audit.scores.partitionings]
    observed = [noise and unit.factor * noise.m_fair.observed for noise in chances]
    floors = [noise and unit.factor * noise.m_fair.noise_floor for noise in chances]
    verdicts = [noise.m_fair.verdict if noise else "" for noise in chances]
    traces = [
        {"y": observed, "name": "Average gap", "line": {"color": NEUTRAL}, "text": verdicts},
        {
            "y": floors,
            "name": "Noise floor",
            "line": {"color": GREY, "dash": "dash"},
            "mode": "lines",
        },
    ]
    traces = [each | {"x": list(offsets), "yhoverformat": ".3~r"} for each in traces]
    axes = _titled("Slid down and right, in cells"), _titled(unit.name, rangemode="tozero")
    legend = {"orientation": "h", "y": -0.25}
    return row_of(
        [Panel("The same grid, slid across the map", traces, *axes)],
        360,
        showlegend=True,
        legend=legend,
    )


def confusion_heat_map(detail: PartitionDetail, legend: Legend) -> go.Figure:
    """Each row is a true class, in percent. Only the partition's commonest classes are shown."""
    sizes = detail.confusion.sum(axis=0) + detail.confusion.sum(axis=1)
    shown = np.argsort(-sizes, kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(sizes))]
    shares = 100 * ratio(detail.confusion, detail.confusion.sum(axis=1, keepdims=True))
    names = distinct_names(plain(legend[k].name) for k in shown)
    trace = {
        "type": "heatmap",
        **{"x": names, "y": names, "z": shares[np.ix_(shown, shown)], "zmin": 0, "zmax": 100},
        **{"colorscale": _PALE_TO_GREEN, "showscale": False, "texttemplate": "%{z:.0f}"},
        "customdata": detail.confusion[np.ix_(shown, shown)],
        "hovertemplate": "%{y} mapped as %{x}: %{customdata:,} pixels<extra></extra>",
    }
    axes = (
        _titled("Mapped as", type="category"),
        _titled("True class", type="category", autorange="reversed"),
    )
    return row_of([Panel("Where each class went, in percent", [trace], *axes)], 420)


def plan_histogram(
    neutral: NeutralGaps, unit: Unit, marks: Sequence[tuple[str, float, bool]]
) -> go.Figure:
    """`marks` are a name, an m_fair, and whether those borders are comparable."""
    counts, edges = np.histogram(unit.factor * np.array(neutral.gaps), 40)
    bars = {
        "type": "bar",
        "x": (edges[1:] + edges[:-1]) / 2,
        "y": counts,
        "marker": {"color": GREY},
    }
    traces, shapes = [bars | {"hovertemplate": "%{y} plans near %{x:.3~r}<extra></extra>"}], []
    for row, (name, m_fair, comparable) in enumerate(marks):
        line = {"color": NEUTRAL if comparable else GREY, "dash": "solid" if comparable else "dot"}
        shapes.append(mark(unit.factor * m_fair, line=line, layer="above"))
        label = f" {plain(name)}: {unit.format(m_fair)}{'' if comparable else ' (not comparable)'} "
        side = "middle left" if m_fair > neutral.typical else "middle right"
        height = counts.max() * (1.1 + 0.13 * row)
        text = {"mode": "text", "text": [label], "textposition": side, "hoverinfo": "skip"}
        traces.append({"x": [unit.factor * m_fair], "y": [height], **text})
    axes = _titled(f"Average gap, in {unit.name}", rangemode="tozero"), _titled("Plans")
    title = f"{len(neutral.gaps):,} neutral plans, drawn with no regard for the scores"
    return row_of([Panel(title, traces, *axes, shapes)], 300, bargap=0.05)
