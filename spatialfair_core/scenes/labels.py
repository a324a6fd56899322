"""The true classes, from a raster or from field data, with their unknowns masked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from spatialfair_core.errors import InputError
from spatialfair_core.scenes.alignment import shares_grid
from spatialfair_core.scenes.class_maps import MASKED, ClassMap
from spatialfair_core.scenes.class_rasters import read_class_map
from spatialfair_core.scenes.field_labels import read_field_labels
from spatialfair_core.scenes.files import RASTERS, VECTORS, Files, one_data_file
from spatialfair_core.scenes.frame import Frame

USUAL_NODATA = (-1, -9999, -32768)

_RIM_SHARE, _INSIDE_SHARE = 0.95, 0.002


class LabelOptions(TypedDict, total=False):
    """How to read labels.

    ignore: values that mean "unknown".
    zero_is_class: 0 is a class even where it only frames the scene.
    legend: the path of a table of values, names and colours.
    class_column, weight_column: for points or polygons.
    """

    ignore: Sequence[int]
    zero_is_class: bool
    legend: str | Path | None
    class_column: str | None
    weight_column: str | None


def shareable(options: LabelOptions) -> dict[str, Any]:
    """The options that were given, with no folder named."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value}
    return given | ({"legend": Path(given["legend"]).name} if "legend" in given else {})


class ZeroFrameError(InputError):
    """Only the user knows whether a frame of zeros is a class."""


@dataclass(frozen=True, eq=False)
class Labels:
    """`masked` counts the masked pixels by reason."""

    path: Path
    classes: ClassMap
    notes: list[str]
    masked: dict[str, int]


def read_labels(files: Files, partner: Frame, options: LabelOptions) -> Labels:
    """`partner` is the grid of the image or map that goes with them. Field data is put on it."""
    path = one_data_file(files, (*RASTERS, *VECTORS))
    if is_field_data(path):
        partner.check_fits_in_memory("The image")
        columns = options.get("class_column"), options.get("weight_column")
        labels, notes = read_field_labels(path, partner, *columns)
    else:
        labels = read_class_map(path)
        frame = placed_like(labels.frame, partner)
        notes = [f"{path.name} states no CRS, and takes the other file's."] * (
            frame != labels.frame
        )
        labels = replace(labels, frame=frame)
    read = interpret_labels(labels, path, options)
    return replace(read, notes=notes + read.notes)


def is_field_data(path: Path) -> bool:
    return path.suffix.lower() in (*VECTORS, ".csv")


def placed_like(frame: Frame, partner: Frame) -> Frame:
    """A raster with no CRS takes its partner's."""
    if frame.crs is not None or partner.crs is None:
        return frame
    if shares_grid(partner, frame):
        return partner
    return replace(frame, crs=partner.crs) if frame.positioned else frame


def interpret_labels(labels: ClassMap, path: Path, options: LabelOptions) -> Labels:
    """Name the classes, and mask the values that mean "unknown"."""
    ignore = options.get("ignore") or ()
    if not is_field_data(path):
        if options.get("class_column") or options.get("weight_column"):
            raise InputError(
                f"{path.name} is a raster, and has no columns. Leave those options out."
            )
        if not (0 in ignore or options.get("zero_is_class")):
            _ask_about_zero_frame(labels, path)
    if legend := options.get("legend"):
        from spatialfair_core.scenes.legend_files import apply_legend_file  # imports pandas

        labels = replace(labels, legend=apply_legend_file(labels.legend, Path(legend)))
    labels, assumed = without_usual_nodata(labels, path)
    unlabelled = int(np.count_nonzero(labels.classes == MASKED))
    labels = labels.without(ignore)
    ignored = int(np.count_nonzero(labels.classes == MASKED)) - unlabelled
    if not len(labels.legend):
        raise InputError(
            f"{path.name} has no valid pixels: every one is nodata or ignored. Check its nodata "
            "value and the values to ignore."
        )
    return Labels(path, labels, assumed, {"No label": unlabelled, "Ignored label": ignored})


def without_usual_nodata(class_map: ClassMap, path: Path) -> tuple[ClassMap, list[str]]:
    """Mask the values that stand for no data even where a file does not say so, with notes."""
    found = [entry.value for entry in class_map.legend.classes if entry.value in USUAL_NODATA]
    return class_map.without(found), [
        f"In {path.name}, {value} was taken to mean no data." for value in found
    ]


def only_frames(mask: np.ndarray) -> bool:
    """Whether a mask runs all round a raster's edge, with next to nothing of it inside."""
    if (
        np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() < _RIM_SHARE
        or mask.all()
    ):
        return False
    inside = np.ones(mask.shape, bool)
    for axis in (0, 1):
        inside &= np.logical_or.accumulate(~mask, axis)
        inside &= np.flip(np.logical_or.accumulate(np.flip(~mask, axis), axis), axis)
    return bool(np.count_nonzero(mask & inside) <= _INSIDE_SHARE * np.count_nonzero(inside))


def _ask_about_zero_frame(labels: ClassMap, path: Path) -> None:
    values = [entry.value for entry in labels.legend.classes]
    if 0 in values and only_frames(labels.classes == values.index(0)):
        raise ZeroFrameError(
            f"In {path.name}, 0 fills the frame of the scene and nothing inside it. Is it empty "
            "ground (--ignore 0), or a class (--zero-is-class)?"
        )
