"""A legend with pixel counts, as HTML."""

import html

import numpy as np

from spatialfair_core.scenes.legend import Legend


def class_table(legend: Legend, counts: np.ndarray) -> str:
    """Commonest class first."""
    rows = [
        f'<tr><td><span style="background:{legend[k].colour};border:1px solid grey;padding:0 .6em;'
        f'margin-right:.6em"></span>{html.escape(legend[k].name)}</td>'
        + _numbers("td", str(legend[k].value), f"{counts[k]:,}", f"{counts[k] / counts.sum():.1%}")
        for k in np.argsort(-counts, kind="stable")
    ]
    head = '<tr><th style="text-align:left">Class</th>' + _numbers("th", "Value", "Pixels", "Share")
    return f'<table style="width:100%;font-size:.9rem">{head}{"".join(rows)}</table>'


def _numbers(tag: str, *cells: str) -> str:
    return "".join(f'<{tag} style="text-align:right">{cell}</{tag}>' for cell in cells) + "</tr>"
