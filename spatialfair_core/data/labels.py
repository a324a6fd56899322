"""The true classes, from a raster or from field data, with their unknowns masked."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from spatialfair_core.data.class_rasters import read_class_map
from spatialfair_core.data.field_labels import read_field_labels
from spatialfair_core.data.fills import (
    UnclearValueError,
    fill_notes,
    likely_fills,
    unclear_fill,
    without_usual_nodata,
)
from spatialfair_core.data.layers import Layer
from spatialfair_core.data.legend import Legend
from spatialfair_core.errors import InputError
from spatialfair_core.geometry.frame import Frame
from spatialfair_core.io.alignment import placed_like
from spatialfair_core.io.files import RASTERS, VECTORS, Files, one_data_file
from spatialfair_core.io.fill_values import Meaning, only_frames
from spatialfair_core.io.vectors import read_features


class LabelOptions(TypedDict, total=False):
    """How to read labels.

    ignore: values that mean "unknown".
    zero_is_class: 0 is a class even where it only frames the scene.
    is_class: values such as 255 that are classes, even where they look like "no data".
    legend: the path of a table of values, names and colours.
    class_column, weight_column: for points or polygons.
    layer: the one that holds them, in a GeoPackage that has several.
    """

    ignore: Sequence[int]
    zero_is_class: bool
    is_class: Sequence[int]
    legend: str | Path | None
    class_column: str | None
    weight_column: str | None
    layer: str | None


def stated_classes(options: LabelOptions) -> list[int]:
    """The values that the user calls classes."""
    stated = list(options.get("is_class") or ())
    return [0, *stated] if options.get("zero_is_class") else stated


def narrowed(options: LabelOptions, *legends: Legend) -> LabelOptions:
    """Without the values of `is_class` that no legend has, which made no difference."""
    values = {entry.value for legend in legends for entry in legend.classes}
    options = options.copy()
    if used := [value for value in options.pop("is_class", None) or () if value in values]:
        options["is_class"] = used
    return options


def shareable(options: LabelOptions) -> dict[str, Any]:
    """The options that were given, with no folder named."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value}
    return given | ({"legend": Path(given["legend"]).name} if "legend" in given else {})


@dataclass(frozen=True, eq=False)
class Labels:
    """A layer of true classes, as it was read. `masked` counts the masked pixels by reason."""

    path: Path
    layer: Layer
    notes: list[str]
    masked: dict[str, int]

    def without_likely_fills(self, options: LabelOptions) -> "Labels":
        """Where no map of the same ground helps to tell whether a value such as 255 is a class."""
        meanings = likely_fills(self.layer.legend, stated_classes(options))
        for value, meaning in meanings.items():
            if meaning is Meaning.UNCLEAR:
                raise unclear_fill(value, self.path)
        fills = [value for value, meaning in meanings.items() if meaning is not Meaning.CLASS]
        if not fills:
            return self
        classes = self.layer.without(fills)
        lost = self.layer.pixel_count() - classes.pixel_count()
        masked = self.masked | {"No label": self.masked["No label"] + lost}
        return Labels(self.path, classes, self.notes + fill_notes(fills, self.path), masked)


def read_labels(files: Files, partner: Frame, options: LabelOptions) -> Labels:
    """`partner` is the grid of the image or map that goes with them. Field data is put on it."""
    if is_field_data(path := label_file(files)):
        columns = options.get("class_column"), options.get("weight_column")
        labels, notes = read_field_labels(
            read_features(path, options.get("layer")), partner, *columns
        )
    else:
        labels = read_class_map(path)
        frame = placed_like(labels.frame, partner)
        notes = []
        if frame != labels.frame:
            notes.append(f"{path.name} states no CRS, and takes the other file's.")
        labels = replace(labels, frame=frame)
    read = interpret_labels(labels, path, options)
    return replace(read, notes=notes + read.notes)


def label_file(files: Files) -> Path:
    return one_data_file(files, (*RASTERS, *VECTORS))


def is_field_data(path: Path) -> bool:
    return path.suffix.lower() in (*VECTORS, ".csv")


def interpret_labels(labels: Layer, path: Path, options: LabelOptions) -> Labels:
    """Name the classes, and mask the values that mean "unknown"."""
    ignore = options.get("ignore") or ()
    if not is_field_data(path):
        if options.get("class_column") or options.get("weight_column"):
            raise InputError(
                f"{path.name} is a raster, and has no columns. Leave those options out."
            )
        values = labels.legend.values
        unexplained = 0 in values and 0 not in (*ignore, *stated_classes(options))
        if unexplained and only_frames(labels.values == values.index(0)):
            raise UnclearValueError(
                0, f"In {path.name}, 0 fills the frame of the scene and nothing inside it."
            )
    if legend := options.get("legend"):
        from spatialfair_core.data.legend_files import apply_legend_file  # imports pandas

        by_name = is_field_data(path) and all(each.is_named for each in labels.legend.classes)
        labels = apply_legend_file(labels, Path(legend), by_name=by_name)
    labels, assumed = without_usual_nodata(labels, path, stated_classes(options))
    labelled = labels.pixel_count()
    labels = labels.without(ignore)
    unlabelled, ignored = math.prod(labels.frame.shape) - labelled, labelled - labels.pixel_count()
    if not len(labels.legend):
        raise InputError(
            f"{path.name} has no valid pixels: every one is nodata or ignored. Check its nodata "
            "value and the values to ignore."
        )
    return Labels(path, labels, assumed, {"No label": unlabelled, "Ignored label": ignored})
