"""Labels from field points or polygons, on a raster's grid."""

from dataclasses import replace

import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize
from scipy import sparse

from spatialfair_core.data.layers import MAX_CLASSES, Layer
from spatialfair_core.data.legend import LabelClass, Legend, default_colour
from spatialfair_core.data.observations import MASKED, Observations
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.vectors import Features, as_text
from spatialfair_core.names import listed

_SAME_FIELD = 0.2  # the share of the smaller outline; less is a sliver between neighbours
_USUAL_COLUMNS = ("class", "label", "class_id", "classname", "class_name", "landcover", "crop")


def read_field_labels(
    features: Features, frame: Frame, class_column: str | None, weight_column: str | None
) -> tuple[Layer, list[str]]:
    """A point labels the pixel that it lies in, and a polygon those whose centres it covers.

    Classes that are whole numbers keep their values; names are numbered from 1 in their order.
    Also returns notes.
    """
    if not (class_column := class_column or usual_column(features)):
        raise InputError(
            f"{features.name} has the columns {', '.join(features.columns) or '(none)'}. Say which "
            "one holds the class (--class-column).",
            f"{features.name} needs a column that holds each feature's class.",
        )
    codes, legend = _classes(features, class_column)
    weights = _weights(features, weight_column) if weight_column else None
    shapes = features.on_frame(frame) if len(codes) else features.shapes
    kinds = np.where(
        shapely.is_empty(shapes) | (codes == MASKED), -1, shapely.get_dimensions(shapes)
    )
    areas = np.flatnonzero(kinds == 2)
    xy, owner = shapely.get_coordinates(shapes, return_index=True)
    inside = ((xy >= 0) & (xy < frame.shape[::-1])).all(axis=1) & (kinds[owner] == 0)
    (cols, rows), owner = xy[inside].astype(int).T, owner[inside]
    classes = codes[owner]
    points = Observations(rows, cols, classes, classes, None if weights is None else weights[owner])

    if len(areas):
        frame.check_fits_in_memory("The raster under the polygons")
        own_weights = None if weights is None else weights[areas]
        labels = _burn(frame, legend, shapes[areas], codes[areas], own_weights)
        labels = _with_points(labels, points) if len(owner) else labels
    else:
        labels = Layer.of_points(frame, legend, points)
    if not (pixels := labels.pixel_count()):
        raise InputError(
            f"{features.name} has no labelled point or polygon on the scene. Check that it shows "
            "the same place, and its CRS."
        )

    notes = [f"The classes come from the column {class_column} of {features.name}."]
    if any(entry.is_named for entry in legend.classes):
        notes.append(f"They are numbered from 1: {listed(c.name for c in legend.classes)}.")
    if unused := len(shapes) - len(areas) - len(np.unique(owner)):
        notes.append(f"{unused:,} features have no class, are lines, or lie off the scene.")
    if (count := labels.count()) > pixels:
        notes.append(f"{count:,} points lie in {pixels:,} pixels, and each point counts once.")
    if weight_column:
        notes.append(f"{labels.noun.capitalize()} are weighted by {weight_column}.")
    return labels, notes


def _burn(
    frame: Frame, legend: Legend, shapes: np.ndarray, codes: np.ndarray, weights: np.ndarray | None
) -> Layer:
    """Each feature is a field. A class dissolved into one feature has one for each part."""
    dissolved = np.bincount(codes)[codes] == 1
    parts, whole = shapely.get_parts(shapes[dissolved], return_index=True)
    owner = np.r_[np.flatnonzero(~dissolved), np.flatnonzero(dissolved)[whole]]
    outlines = np.r_[shapes[~dissolved], parts]
    order = np.lexsort((owner, -shapely.area(shapes)[owner]))  # the smallest on top
    numbers = 1 + _first_overlapped(outlines, codes[owner])
    by_outline = rasterize(
        zip(outlines[order], (order + 1).tolist(), strict=True),
        frame.shape,
        transform=Affine.identity(),
        dtype=np.min_scalar_type(len(outlines)),
    )
    classes = np.r_[MASKED, codes[owner]].astype(np.uint8)[by_outline]
    by_pixel = None if weights is None else np.r_[0, weights[owner]].astype(np.float32)[by_outline]
    fields = np.r_[0, numbers].astype(by_outline.dtype)[by_outline]
    return Layer(frame, legend, classes, by_pixel, fields)


def _first_overlapped(outlines: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each outline, the first of those that show the same field: one drawn twice, or nested."""
    from scipy.sparse import csgraph  # slow to import, and only polygons need it

    pairs = shapely.STRtree(outlines).query(outlines)
    pairs = pairs[:, (pairs[0] < pairs[1]) & (codes[pairs[0]] == codes[pairs[1]])]
    shared = shapely.area(shapely.intersection(*shapely.make_valid(outlines[pairs])))
    pairs = pairs[:, shared > _SAME_FIELD * shapely.area(outlines[pairs]).min(axis=0)]
    links = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(len(codes),) * 2)
    field = csgraph.connected_components(links, directed=False)[1]
    return np.unique(field, return_index=True)[1][field]


def _with_points(areas: Layer, points: Observations) -> Layer:
    """Points take the place of the polygons' pixels, and each lone one's pixel is a field."""
    assert areas.fields is not None
    fields = areas.fields.astype(np.uint32)
    lone = np.flatnonzero(fields[points.rows, points.cols] == 0)
    fields[points.rows[lone], points.cols[lone]] = fields.max() + 1 + np.arange(len(lone))
    free = np.ones(fields.shape, bool)
    free[points.rows, points.cols] = False
    joined = Observations.joined([replace(areas.read().where(free), fields=None), points])
    return Layer.of_points(areas.frame, areas.legend, joined, fields)


def usual_column(features: Features) -> str | None:
    """The one that evidently holds the class."""
    named = [name for name in features.columns if name.strip().casefold() in _USUAL_COLUMNS]
    candidates = named or list(features.columns)
    return candidates[0] if len(candidates) == 1 else None


def _classes(features: Features, column: str) -> tuple[np.ndarray, Legend]:
    texts = [as_text(value) for value in features.column(column)]
    spellings = {text.casefold(): text for text in reversed(texts) if text}
    words = [text for text in texts if text and not text.removeprefix("-").isdecimal()]
    if 0 < len(words) < np.count_nonzero(texts) / 10:
        raise InputError(
            f"In {features.name}, {column} holds numbers, but also {listed(dict.fromkeys(words))}. "
            "Replace each with a number, or leave it empty."
        )
    numbered = not words
    if len(spellings) > MAX_CLASSES:
        raise InputError(
            f"In {features.name}, {column} has {len(spellings):,} different values, so it is no "
            "list of classes. Choose another column."
        )
    keys = {text: int(text) if numbered else text for text in spellings}
    positions = {key: position for position, key in enumerate(sorted(set(keys.values())))}
    classes = (
        LabelClass(key, f"Class {key}", default_colour(at))
        if isinstance(key, int)
        else LabelClass(at + 1, spellings[key], default_colour(at))
        for key, at in positions.items()
    )
    codes = [positions[keys[text.casefold()]] if text else MASKED for text in texts]
    return np.array(codes, np.uint8), Legend(tuple(classes))


def _weights(features: Features, column: str) -> np.ndarray:
    values = features.column(column)
    try:
        weights = np.array(values, float)
    except (ValueError, TypeError):
        weights = np.array([np.nan])
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(
            f"In {features.name}, {column} is not a number above 0 on every row. Correct it."
        )
    return weights
