"""How each partition is drawn on a map: its colour, its label and its tooltip."""

import json
from dataclasses import dataclass

import numpy as np
import shapely

from spatialfair_core.audit.results import Audit
from spatialfair_core.data.legend import default_colour
from spatialfair_core.geometry.canvas import Canvas
from spatialfair_core.geometry.partitioning import Partitioning
from spatialfair_core.metrics.assessment import PartitioningScores, PartitionScore
from spatialfair_core.metrics.units import Unit
from spatialfair_core.presentation.figures.scales import Scale
from spatialfair_core.presentation.findings.audit_findings import verdict_words


@dataclass(frozen=True)
class Shading:
    """One entry for each partition, all plain text. A fill of None is a partition left out."""

    fills: list[str | None]
    labels: list[str]
    tips: list[str]
    opacity: float = 1
    outline: str | None = None


def by_score(
    scores: PartitioningScores, title: str, scale: Scale, audit: Audit | None = None
) -> Shading:
    """An `audit` of these scores adds each partition's interval and verdict."""
    unit = scale.unit
    tips = [_tip(each, title, scores.overall or 0, unit) for each in scores.partitions]
    if audit and scores.name in audit.noise:
        tips = [
            tip
            if own.value is None
            else f"{tip}\n95% interval {unit.format(own.low)} to {unit.format(own.high)}\n"
            f"{verdict_words(own).capitalize()}"
            for tip, own in zip(tips, audit.partitions(scores.name), strict=True)
        ]
    labels = ["" if each.score is None else unit.label(each.score) for each in scores.partitions]
    return Shading(scale.colours(scores.scores), labels, tips)


def _tip(own: PartitionScore, title: str, overall: float, unit: Unit) -> str:
    if own.score is not None:
        gap = unit.format(own.score - overall, signed=True)
        figures = f"{title}: {unit.format(own.score)}\n{gap} from overall\n{own.pixels:,} pixels"
        return f"{own.name}\n{figures}"
    if own.support in (None, own.pixels):
        return f"{own.name}\nLeft out: too few\npixels to score ({own.pixels:,})"
    return f"{own.name}\nLeft out: too few\npixels of this class ({own.support:,})"


def by_change(
    before: PartitioningScores, after: PartitioningScores, title: str, scale: Scale
) -> Shading:
    change, unit = after.scores - before.scores, scale.unit
    labels = ["" if np.isnan(value) else unit.format(value, signed=True) for value in change]
    tips = [
        f"{old.name}\n{title}: {unit.format(old.score)} → {unit.format(new.score)}\n"
        f"{old.pixels:,} pixels"
        for old, new in zip(before.partitions, after.partitions, strict=True)
    ]
    return Shading(scale.colours(change), labels, tips)


def by_name(partitioning: Partitioning, pixels: np.ndarray) -> Shading:
    """Tints that only tell the partitions apart."""
    names = partitioning.partition_names
    fills = [default_colour(index) if count else None for index, count in enumerate(pixels)]
    tips = [f"{name}\n{count:,} labelled pixels" for name, count in zip(names, pixels, strict=True)]
    return Shading(fills, list(names), tips, opacity=0.35)


def outline_only(partitioning: Partitioning) -> Shading:
    names = list(partitioning.partition_names)
    return Shading([None] * len(names), [""] * len(names), names)


def marked(partitioning: Partitioning) -> Shading:
    """Numbered, and outlined boldly."""
    names = list(partitioning.partition_names)
    numbers = [str(at + 1) for at in range(len(names))]
    return Shading(["#ffffff"] * len(names), numbers, names, opacity=0.1, outline="#111111")


def outlines(partitioning: Partitioning) -> bytes:
    """GeoJSON in map coordinates, with a point in each partition for its label."""
    canvas = Canvas(partitioning.frame)
    shapes = shapely.simplify(partitioning.shapes(), max(partitioning.frame.shape) / 5000)
    anchors = shapely.get_coordinates(canvas.to_map(shapely.point_on_surface(shapes)))
    placed = shapely.transform(canvas.to_map(shapes), lambda points: points.round(6))
    features = (
        f'{{"type":"Feature","geometry":{geometry},"properties":{{"anchor":{json.dumps(anchor)}}}}}'
        for geometry, anchor in zip(shapely.to_geojson(placed), anchors.tolist(), strict=True)
    )
    return f'{{"type":"FeatureCollection","features":[{",".join(features)}]}}'.encode()
