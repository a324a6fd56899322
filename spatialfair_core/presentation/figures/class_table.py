"""The key to a layer: its classes with their counts, as HTML."""

import html

import numpy as np

from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import LabelClass, Legend
from spatialfair_core.metrics.units import ERROR_SIZE
from spatialfair_core.presentation.figures.map_images import measurement_scale


def describe_layer(layer: Layer) -> tuple[str, str]:
    """What it holds, as the end of a sentence, and the key to its picture as HTML."""
    if not len(layer.legend):
        scale = measurement_scale(layer)
        span = f"{ERROR_SIZE.format(scale.low)} to {ERROR_SIZE.format(scale.high)}"
        return f"of measurements, nearly all from {span}", f"Dark to light is from {span}."
    counts = layer.class_counts()
    commonest = f"{layer.legend[int(counts.argmax())].name} ({counts.max() / counts.sum():.0%})"
    content = f"in {len(layer.legend)} classes; the commonest is {commonest}"
    return content, _class_table(layer.legend, counts, layer.noun)


def _class_table(legend: Legend, counts: np.ndarray, noun: str) -> str:
    """Commonest class first. `noun` is what was counted."""
    rows = [
        f"<tr><td>{_named_swatch(legend[k])}</td>"
        + _numbers("td", str(legend[k].value), f"{counts[k]:,}", f"{counts[k] / counts.sum():.1%}")
        for k in np.argsort(-counts, kind="stable")
    ]
    titles = _numbers("th", "Value", noun.capitalize(), "Share")
    head = f'<tr><th style="text-align:left">Class</th>{titles}'
    return f'<table style="width:100%;font-size:.9rem">{head}{"".join(rows)}</table>'


def class_key(legend: Legend) -> str:
    """Colours and names on one wrapping line."""
    items = "".join(f"<span>{_named_swatch(entry)}</span>" for entry in legend.classes)
    return f'<div style="display:flex;flex-wrap:wrap;gap:.3em 1em;font-size:.85rem">{items}</div>'


def _named_swatch(entry: LabelClass) -> str:
    style = f"background:{entry.colour};border:1px solid grey;padding:0 .6em;margin-right:.5em"
    return f'<span style="{html.escape(style)}"></span>{html.escape(entry.name)}'


def _numbers(tag: str, *cells: str) -> str:
    return "".join(f'<{tag} style="text-align:right">{cell}</{tag}>' for cell in cells) + "</tr>"
