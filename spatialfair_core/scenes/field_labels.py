"""Labels from field points or polygons, burnt onto a raster's grid."""

from pathlib import Path

import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize

from spatialfair_core.errors import InputError
from spatialfair_core.names import listed
from spatialfair_core.scenes.class_maps import MASKED, MAX_CLASSES, ClassMap
from spatialfair_core.scenes.frame import Frame
from spatialfair_core.scenes.legend import LabelClass, Legend, default_colour
from spatialfair_core.scenes.vectors import Features, as_text, read_features

_USUAL_COLUMNS = ("class", "label", "class_id", "classname", "class_name", "landcover", "crop")


def read_field_labels(
    path: Path, frame: Frame, class_column: str | None, weight_column: str | None
) -> tuple[ClassMap, list[str]]:
    """A point labels the pixel that it lies in, and a polygon those whose centres it covers.

    Classes that are whole numbers keep their values; names are numbered from 1 in their order.
    Also returns notes.
    """
    features = read_features(path)
    class_column = class_column or _usual_column(features)
    codes, legend = _classes(features, class_column)
    weights = _weights(features, weight_column)
    shapes = features.on_frame(frame) if len(codes) else features.shapes
    classes, pixel_weights = (
        np.full(frame.shape, MASKED, np.uint8),
        np.zeros(frame.shape, np.float32),
    )
    kinds = np.where(
        shapely.is_empty(shapes) | (codes == MASKED), -1, shapely.get_dimensions(shapes)
    )

    areas = np.flatnonzero(kinds == 2)
    areas = areas[np.argsort(-shapely.area(shapes[areas]), kind="stable")]  # the smallest on top
    for raster, values in ((classes, codes), (pixel_weights, weights)):
        if len(areas):
            rasterize(
                zip(shapes[areas], values[areas].tolist(), strict=True),
                out=raster,
                transform=Affine.identity(),
            )

    xy, owner = shapely.get_coordinates(shapes, return_index=True)
    inside = ((xy >= 0) & (xy < frame.shape[::-1])).all(axis=1) & (kinds[owner] == 0)
    (cols, rows), owner = xy[inside].astype(int).T, owner[inside]
    classes[rows, cols], pixel_weights[rows, cols] = codes[owner], 0
    np.add.at(pixel_weights, (rows, cols), weights[owner])
    disputed = classes[rows, cols] != codes[owner]
    classes[rows[disputed], cols[disputed]] = MASKED

    if (classes == MASKED).all():
        raise InputError(
            f"{path.name} has no labelled point or polygon on the scene. Check that it shows the "
            "same place, and its CRS."
        )
    unused = len(shapes) - len(areas) - len(np.unique(owner))
    notes = [f"The classes come from the column {class_column} of {path.name}."]
    notes += [f"{unused:,} features have no class, are lines, or lie off the scene."] * bool(unused)
    if any(entry.name != f"Class {entry.value}" for entry in legend.classes):
        notes.append(f"They are numbered from 1: {listed(c.name for c in legend.classes)}.")
    notes += ["Pixels whose points disagree were left out."] * bool(disputed.any())
    if not weight_column:
        return ClassMap(frame, legend, classes), notes
    pixel_weights /= pixel_weights[classes != MASKED].mean()
    return ClassMap(frame, legend, classes, pixel_weights), [
        *notes,
        f"Pixels are weighted by {weight_column}.",
    ]


def _usual_column(features: Features) -> str:
    named = [name for name in features.columns if name.strip().casefold() in _USUAL_COLUMNS]
    if len(candidates := named or list(features.columns)) != 1:
        raise InputError(
            f"{features.name} has the columns {', '.join(features.columns) or '(none)'}. Say which "
            "one holds the class (--class-column)."
        )
    return candidates[0]


def _classes(features: Features, column: str) -> tuple[np.ndarray, Legend]:
    texts = [as_text(value) for value in features.column(column)]
    spellings = {text.casefold(): text for text in reversed(texts) if text}
    numbered = all(text.removeprefix("-").isdecimal() for text in spellings)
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


def _weights(features: Features, column: str | None) -> np.ndarray:
    values = features.column(column) if column else [1] * len(features.shapes)
    try:
        weights = np.array(values, float)
    except (ValueError, TypeError):
        weights = np.array([np.nan])
    if not (np.isfinite(weights) & (weights > 0)).all():
        raise InputError(
            f"In {features.name}, {column} is not a number above 0 on every row. Correct it."
        )
    return weights
