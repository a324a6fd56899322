"""The leads for data and borders, before anything is scored."""

import numpy as np

from spatialfair_core.data.scene import Scene
from spatialfair_core.data.scored_map import ScoredMap
from spatialfair_core.metrics.metric import MIN_SUPPORT
from spatialfair_core.presentation.findings.leads import KeyFigure


def scene_figures(scene: Scene | ScoredMap) -> tuple[KeyFigure, ...]:
    labels, frame = scene.labels, scene.frame
    figures = [
        KeyFigure("Size", f"{frame.height:,} × {frame.width:,}", "pixels"),
        KeyFigure("Labelled", f"{labels.count():,}", labels.noun),
    ]
    if len(labels.legend):
        figures.append(KeyFigure("Classes", str(len(labels.legend)), "in the labels"))
    if isinstance(scene, Scene) and not scene.is_finished_map:
        figures.append(KeyFigure("Bands", str(len(scene.imagery.band_names)), "in the image"))
    return tuple(figures)


def borders_figures(counts: np.ndarray, total: int, noun: str) -> tuple[KeyFigure, ...]:
    """`counts` are each partition's labels, of `total`."""
    small = int((counts < MIN_SUPPORT).sum())
    return (
        KeyFigure("Partitions", f"{len(counts):,}", "in these borders"),
        KeyFigure("Covered", f"{counts.sum() / total:.1%}", f"of the labelled {noun}"),
        KeyFigure("Typical size", f"{np.median(counts):,.0f}", f"labelled {noun}"),
        KeyFigure(
            "Too small to score", f"{small:,}", f"have under {MIN_SUPPORT}", merit=-bool(small)
        ),
    )
