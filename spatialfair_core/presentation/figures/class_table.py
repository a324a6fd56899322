"""Classes as keys and tables: a layer's, and those of one partition."""

import html

import numpy as np

from spatialfair_core.arrays import ratio
from spatialfair_core.audit.partition_detail import PartitionDetail
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import LabelClass, Legend
from spatialfair_core.io.csv_files import Row
from spatialfair_core.metrics.units import ERROR_SIZE
from spatialfair_core.presentation.figures.map_images import measurement_scale


def describe_layer(layer: Layer) -> tuple[str, str]:
    """What it holds, as the end of a sentence, and the key to its picture as HTML."""
    if not len(layer.legend):
        scale = measurement_scale(layer)
        span = f"{ERROR_SIZE.format(scale.low)} to {ERROR_SIZE.format(scale.high)}"
        return f"of measurements, nearly all from {span}", f"Light to dark is from {span}."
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


def layer_key(layer: Layer) -> str:
    """The shortest key to its picture, as HTML."""
    return class_key(layer.legend) if len(layer.legend) else describe_layer(layer)[1]


def class_rows(detail: PartitionDetail, legend: Legend) -> list[Row]:
    """How each class that is true or mapped in a partition fares there, the commonest first."""
    here, everywhere = (each.sum(axis=1) for each in (detail.confusion, detail.everywhere))

    def found(matrix: np.ndarray) -> np.ndarray:
        true = matrix.sum(axis=1)
        return np.where(true, 100 * ratio(matrix.diagonal(), true), np.array(None))

    columns = {
        "Share here, %": 100 * here / here.sum(),
        "Share overall, %": 100 * everywhere / everywhere.sum(),
        "Found here, %": found(detail.confusion),
        "Found overall, %": found(detail.everywhere),
        f"True {detail.area_unit}": detail.areas.sum(axis=1),
        f"Predicted minus true {detail.area_unit}": detail.area_errors,
    }
    present = np.flatnonzero(here + detail.confusion.sum(axis=0))
    return [
        {"Class": legend[k].name, **{title: values[k] for title, values in columns.items()}}
        for k in sorted(present.tolist(), key=lambda k: -here[k])
    ]


def _named_swatch(entry: LabelClass) -> str:
    style = f"background:{entry.colour};border:1px solid grey;padding:0 .6em;margin-right:.5em"
    return f'<span style="{html.escape(style)}"></span>{html.escape(entry.name)}'


def _numbers(tag: str, *cells: str) -> str:
    return "".join(f'<{tag} style="text-align:right">{cell}</{tag}>' for cell in cells) + "</tr>"
